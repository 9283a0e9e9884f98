"""The screen for sparse rows. Centres are kept in float32, with one line for each column.

The frame has no origin here, since a shifted row is not sparse. With u = 2^-24, a row of m
entries and N = |x|^2 + |c|^2, rounding the values and summing their products costs at most
(m + 2) u N, and the norms and the last additions 6 u N. So the scores of kernels/screen.h have
its bounds with gamma = (2 m + 16) u.
"""

from libc.math cimport INFINITY, ldexp
from libc.string cimport memset

from .base cimport OK, ceil_div, take, take_zeros
from .centers cimport NORM
from .data cimport fetch_entries, lone_row
from .distances cimport snap
from .isa cimport FAR_CENTER, FAR_ROW, FAR_SCORE, MAX_LANES, OF_SINGLES, TILE, Batch, Entries
from .team cimport parallel_for
from .tuning cimport CHUNK


cdef enum:
    GROUP = MAX_LANES  # centres that fill a cache line of the table
    COLUMNS = 2048  # in one task of packing
    BAND = 8  # rows whose scores go into the tile together


cdef void open_lines(
    Lines* lines, Data* data, const double* centers, int32_t k, const Frame* frame, Arena* arena
) noexcept nogil:
    cdef int64_t lanes = data.kernels.lanes
    lines.data, lines.centers, lines.frame = data, centers, frame
    lines.width = ceil_div(k, lanes) * lanes
    lines.table = <float*>take(arena, data.rows.d * lines.width, sizeof(float))
    lines.norms = <float*>take(arena, k, sizeof(float))
    lines.used = <uint8_t*>take(arena, data.rows.d, 1)
    lines.stale = <uint8_t*>take_zeros(arena, ceil_div(k, GROUP), 1)
    lines.products = <float*>take(arena, data.team.size * (lines.width + GROUP), sizeof(float))


cdef Status pack_lines(Lines* lines, const int32_t* ids, int32_t count, bint afresh) noexcept nogil:
    """Pack centres that have changed, or `afresh`, the first `count` as the only ones."""
    cdef const Data* data = lines.data
    cdef double scale = lines.frame.scale, norm
    cdef int32_t i
    if afresh:
        lines.count = count
        memset(lines.used, 0, data.rows.d)
    for i in range(count):
        norm = lines.centers[ids[i] * data.pitch + data.rows.d + NORM] * scale * scale
        lines.norms[ids[i]] = <float>norm if norm < FAR_CENTER else -1
        lines.stale[ids[i] // GROUP] = True
    cdef Status status = parallel_for(
        lines.data.team, _pack_columns, lines, ceil_div(data.rows.d, COLUMNS), count * data.rows.d
    )
    memset(lines.stale, 0, ceil_div(lines.count, GROUP))
    return status


cdef Status _pack_columns(void* context, int64_t task, int thread) noexcept nogil:
    cdef const Lines* lines = <Lines*>context
    cdef int64_t start = task * COLUMNS, stop = min(start + COLUMNS, lines.data.rows.d)
    cdef int64_t group, first, left, size, j, t
    cdef const double* center[GROUP]
    cdef double[GROUP] factor
    cdef float* line
    cdef bint used
    for group in range(ceil_div(lines.count, GROUP)):
        if not lines.stale[group]:
            continue
        first = group * GROUP
        left, size = lines.count - first, min(lines.width - first, <int64_t>GROUP)
        for j in range(size):  # Padding and far centres become zero.
            center[j] = lines.centers + (first + min(j, left - 1)) * lines.data.pitch
            factor[j] = -2 * lines.frame.scale if j < left and lines.norms[first + j] >= 0 else 0
        for t in range(start, stop):
            line, used = lines.table + t * lines.width + first, False
            for j in range(size):
                line[j] = <float>(center[j][t] * factor[j])
                used |= center[j][t] != 0
            lines.used[t] |= used
    return OK


cdef uint64_t score_lines(
    const Lines* lines, int thread, const int64_t* rows, const int32_t* ids, int count, Tile* tile
) noexcept nogil:
    """Store the scores of a tile's rows. Return the strangers, which meet no centre's columns."""
    cdef const Data* data = lines.data
    cdef int64_t low = ids[0], high = ids[0], lanes = data.kernels.lanes
    cdef float* products = lines.products + thread * (lines.width + GROUP)
    cdef double scale = lines.frame.scale, norm
    cdef uint64_t strangers = 0
    cdef Entries entries
    cdef Batch batch
    cdef float[CHUNK] center_norms
    cdef float[BAND][CHUNK + BAND] band  # Their starts lie in different cache sets.
    cdef float gamma, term, center_norm
    cdef const float* listed
    cdef float* scores
    cdef bint is_range = True
    cdef int r, j
    for j in range(count):
        center_norms[j] = lines.norms[ids[j]]
        is_range &= ids[j] == ids[0] + j
        low, high = min(low, ids[j]), max(high, ids[j])
    low, high = low // lanes * lanes, (high // lanes + 1) * lanes
    tile.gamma, tile.tiny = 0, lines.frame.tiny
    for r in range(tile.count):
        if fetch_entries(data, thread, rows[r], &entries) == 0:
            norm = 1  # A blank row is at right angles to every centre.
        else:
            data.kernels.norms(lone_row(&batch, entries.value, entries.count), &norm)
        norm *= scale * scale
        if not norm < FAR_ROW:
            norm, entries.count = -ldexp(1, 120), 0
        elif _is_stranger(lines, &entries):
            strangers, entries.count = strangers | 1ULL << r, 0
        data.kernels.sparse_scores(
            &entries, scale, lines.table + low, lines.width, high - low, products + low
        )
        gamma = (2 * entries.count + 16) * <float>(2.0 ** -24)
        tile.norm[r], tile.gamma = <float>norm, max(tile.gamma, gamma)
        term = tile.norm[r] * (1 - gamma) - 2 * tile.tiny
        scores = band[r % BAND]
        for j in range(0 if is_range else count):
            scores[j] = products[ids[j]]
        listed = products + ids[0] if is_range else scores
        for j in range(count):
            center_norm = center_norms[j] * (1 - gamma) if center_norms[j] >= 0 else FAR_SCORE
            scores[j] = listed[j] + (term + center_norm)
        if r % BAND == BAND - 1 or r == tile.count - 1:
            _store_band(data, band[0], r % BAND + 1, count, tile.scores + r // BAND * BAND)
    return strangers


cdef inline void _store_band(
    const Data* data, const float* band, int size, int count, float* out
) noexcept nogil:
    """Give each of `size` rows its lane. Row by row, every store would miss the L1 cache."""
    cdef Batch batch
    cdef int r, j
    batch.d, batch.count, batch.type = count - count % BAND, BAND, OF_SINGLES
    for r in range(BAND):
        batch.row[r] = band + min(r, size - 1) * (CHUNK + BAND)
    data.kernels.interleave(&batch, out, TILE)
    for j in range(batch.d, count):
        for r in range(size):
            out[j * TILE + r] = (<const float*>batch.row[r])[j]


cdef inline bint _is_stranger(const Lines* lines, const Entries* entries) noexcept nogil:
    cdef int64_t i
    for i in range(entries.count):
        if lines.used[entries.column[i]]:
            return False
    return True


cdef int32_t nearest_to_stranger(
    const Lines* lines, int thread, int64_t row, const int32_t* ids, int count
) noexcept nogil:
    """Centres of one length all tie in float32. But here the definition needs only the norms."""
    cdef const Data* data = lines.data
    cdef const double* norms = lines.centers + data.rows.d + NORM
    cdef Entries entries
    cdef double factor = fetch_entries(data, thread, row, &entries)
    cdef double inside = 0, least = INFINITY, distance
    cdef int32_t best = ids[0]
    cdef int64_t i
    for i in range(entries.count):
        inside += entries.value[i] * entries.value[i]
    for i in range(count):
        distance = inside + norms[ids[i] * data.pitch]
        if data.cosine:
            distance = snap(distance, factor)
        if distance < least or (distance == least and ids[i] < best):
            least, best = distance, ids[i]
    return best

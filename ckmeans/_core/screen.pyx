"""Cheap lower bounds on the distances from a tile of rows to a list of centres.

Callers `load_tile`, `score` it, and `mark` the pairs that the scores cannot rule out.
Whether that happens in float32 or int8 is decided here, and changes no result.
"""

from libc.stdint cimport uint8_t, uint32_t

from .base cimport OK, ceil_div, status_of, take
from .data cimport BY_COST, BYTES, PLAIN, fetch
from .frame cimport fit_frame, new_frame
from .isa cimport (
    FAR_CENTER,
    FAR_ROW,
    FAR_SCORE,
    MIN_RUN,
    TILE,
    Batch,
    Terms,
    count_rows,
)
from .team cimport parallel_for
from .tuning cimport bytes_cost, exact_cost, floats_cost, pack_cost


cdef Status open_screen(
    Screen* screen, Data* data, const double* centers, int32_t k, Arena* arena
) noexcept nogil:
    """Make room to screen against up to k centres, which need not be filled in yet."""
    cdef int64_t d = data.rows.d, words = ceil_div(d, 4)
    cdef int32_t j
    screen.data, screen.centers, screen.k = data, centers, k
    screen.frame = new_frame(data, arena)
    screen.all_ids = <int32_t*>take(arena, k, sizeof(int32_t))
    screen.desks = <Desk**>take(arena, data.team.size, sizeof(Desk*))
    if arena.failed:
        return status_of(arena)
    for j in range(k):
        screen.all_ids[j] = j
    _choose_path(screen)
    if screen.enabled:
        screen.packed.values = <float*>take(arena, k * d, sizeof(float))
        screen.packed.bytes = <uint8_t*>take(arena, screen.has_bytes * k * words, 4)
        screen.packed.terms = <Terms*>take(arena, k, sizeof(Terms))
        for j in range(data.team.size):
            screen.desks[j] = _new_desk(screen, arena)
    return status_of(arena)


cdef void _choose_path(Screen* screen) noexcept nogil:
    cdef const Data* data = screen.data
    cdef int64_t n = data.rows.n, d = data.rows.d, k = screen.k
    cdef double plain = k * exact_cost(d), setup = 6 * k * pack_cost(d)
    cdef double floats = pack_cost(d) + floats_cost(d, k, data.kernels.lanes)
    # The int8 screen is followed by at least one exact distance per row.
    cdef double saving = _saving(screen, <int>min(k, <int64_t>CHUNK)) - exact_cost(d)
    if data.path == BY_COST:
        screen.enabled = setup + max(n, 2 * data.kernels.lanes) * floats < n * plain
        screen.has_bytes = n * saving > setup
    else:
        screen.enabled = data.path != PLAIN
        screen.has_bytes = data.path == BYTES
    screen.enabled &= data.has_tiles and screen.frame.gamma <= 0.125
    # An int32 holds the dot product of this many bytes.
    screen.has_bytes &= screen.enabled and data.kernels.quantize != NULL and d < 1 << 17
    screen.row_cost = floats if screen.enabled else plain


cdef inline double _saving(const Screen* screen, int count) noexcept nogil:
    """What int8 saves on one row, if it leaves the usual half a candidate more."""
    cdef int64_t d = screen.data.rows.d
    cdef int lanes = screen.data.kernels.lanes
    return floats_cost(d, count, lanes) - bytes_cost(d, count, lanes) - exact_cost(d) / 2


cdef Desk* _new_desk(const Screen* screen, Arena* arena) noexcept nogil:
    cdef int64_t d = screen.data.rows.d, bytes_each = screen.has_bytes * 4 * TILE
    cdef Desk* desk = <Desk*>take(arena, 1, sizeof(Desk))
    if desk != NULL:
        desk.tile.values = <float*>take(arena, d, TILE * sizeof(float))
        desk.tile.words = <int32_t*>take(arena, ceil_div(d, 4), bytes_each)
        desk.tile.bias = <int32_t*>take(arena, ceil_div(d, MIN_RUN), bytes_each)
        desk.tile.scores = <float*>take(
            arena, min(screen.k, <int32_t>CHUNK), TILE * sizeof(float)
        )
        desk.credit = 0
    return desk


cdef struct Packing:
    Screen* screen
    const int32_t* ids
    int32_t count


cdef Status pack_all(Screen* screen, int32_t count) noexcept nogil:
    """Fit the frame to the first `count` centres, and pack them."""
    if screen.enabled:
        fit_frame(&screen.frame, screen.data, screen.centers, count)
    return pack_some(screen, screen.all_ids, count)


cdef Status pack_some(Screen* screen, const int32_t* ids, int32_t count) noexcept nogil:
    """Pack centres that have changed, in the frame as it is."""
    cdef Packing job = Packing(screen, ids, count)
    cdef double cost = 4 * count * pack_cost(screen.data.rows.d)
    if not screen.enabled:
        return OK
    return parallel_for(&screen.data.team, _pack_tile, &job, ceil_div(count, TILE), cost)


cdef Status _pack_tile(void* context, int64_t index, int thread) noexcept nogil:
    """Treat the centres as rows, then copy each out of its lane."""
    cdef Packing* job = <Packing*>context
    cdef Screen* screen = job.screen
    cdef Tile* tile = &screen.desks[thread].tile
    cdef const int32_t* ids = job.ids + index * TILE
    cdef int64_t d = screen.data.rows.d, t
    cdef float* values
    cdef Batch batch
    cdef int r
    batch.d, batch.single = d, False
    batch.count = <int>min(job.count - index * TILE, <int64_t>TILE)
    for r in range(batch.count):
        batch.row[r] = screen.centers + ids[r] * d
    screen.data.kernels.pack(tile, &batch, &screen.frame, FAR_CENTER)
    if screen.has_bytes:
        screen.data.kernels.quantize(tile, &screen.frame)
    for r in range(batch.count):
        values = screen.packed.values + ids[r] * d
        for t in range(d):
            values[t] = -2 * tile.values[t * TILE + r]
        screen.packed.terms[ids[r]].term = FAR_SCORE if tile.norm[r] < 0 else tile.term[r]
        if screen.has_bytes:
            _copy_bytes(screen, tile, r, ids[r])
    return OK


cdef void _copy_bytes(Screen* screen, const Tile* tile, int r, int32_t j) noexcept nogil:
    cdef int64_t words = ceil_div(screen.data.rows.d, 4), w
    cdef uint32_t* out = <uint32_t*>screen.packed.bytes + j * words
    cdef uint8_t offset = screen.data.kernels.byte_offset
    cdef Terms* terms = &screen.packed.terms[j]
    for w in range(words):
        out[w] = tile.words[w * TILE + r]
    for w in range(4 * words):
        (<uint8_t*>out)[w] += offset
    terms.step = -2 * tile.step[r]
    terms.length = -2 * (tile.length[r] + tile.residual[r])
    terms.residual = -2 * (tile.residual[r] + tile.length[r] / (1 << 18))


cdef Desk* load_tile(
    const Screen* screen, int thread, const int64_t* rows, int count
) noexcept nogil:
    cdef Desk* desk = screen.desks[thread]
    cdef Batch batch
    fetch(screen.data, thread, rows, count, &batch)
    screen.data.kernels.pack(&desk.tile, &batch, &screen.frame, FAR_ROW)
    desk.quantized = False
    return desk


cdef void score(
    const Screen* screen, Desk* desk, const int32_t* ids, int count
) noexcept nogil:
    """Score the tile against 1 to CHUNK centres."""
    cdef double saving
    desk.ids, desk.count, desk.in_bytes = ids, count, False
    if screen.has_bytes:
        saving = desk.tile.count * _saving(screen, count)
        desk.in_bytes = screen.data.path == BYTES or (saving > 0 and desk.credit >= 0)
        if desk.in_bytes:
            desk.credit = min(desk.credit + saving, 16 * saving)
        elif saving > 0:  # Try again once the loss is 3% of the time since.
            desk.credit += saving / 32
    if not desk.in_bytes:
        screen.data.kernels.screen(&desk.tile, &screen.packed, ids, count)
        return
    if not desk.quantized:
        screen.data.kernels.quantize(&desk.tile, &screen.frame)
        desk.quantized = True
    screen.data.kernels.screen_bytes(&desk.tile, &screen.packed, ids, count)


cdef void mark(
    const Screen* screen, Desk* desk, uint64_t rows, const float* limit, float* rest
) noexcept nogil:
    """Set desk.marks and `rest` as the kernel of this name does.

    Where int8 leaves so many pairs that float32 is cheaper, score the tile again.
    """
    cdef const Data* data = screen.data
    cdef int64_t pairs = 0, j
    data.kernels.mark(&desk.tile, desk.count, rows, limit, desk.marks, rest)
    if not desk.in_bytes or data.path == BYTES:
        return
    for j in range(desk.count):
        pairs += count_rows(desk.marks[j])
    # One pair per row is its nearest centre, which any screen would leave.
    cdef double waste = (pairs - count_rows(rows)) * exact_cost(data.rows.d)
    cdef double again = desk.tile.count * floats_cost(
        data.rows.d, desk.count, data.kernels.lanes
    )
    desk.credit -= min(waste, again)
    if waste > again:
        data.kernels.screen(&desk.tile, &screen.packed, desk.ids, desk.count)
        data.kernels.mark(&desk.tile, desk.count, rows, limit, desk.marks, rest)

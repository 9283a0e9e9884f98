"""Distances between rows of X: Euclidean and not squared, 2 (1 - cos), or Manhattan.

The first two come from |x|^2 + |y|^2 - 2 x.y in float64, with dense rows shifted to the block's
first. Where that leaves less than 2^-16 of |x|^2, the definition is used instead. Elsewhere
|x|^2 + |y|^2 <= 3 |x|^2 + 2 D, so cancellation costs a distance at most 17 of its 53 bits.

Between sparse rows, the Manhattan distance is |x| + |y| less what their common columns save. The
same rule serves, as |x| + |y| <= 2 |x| + D. Between dense rows nothing cancels.
"""

from libc.math cimport NAN, fabs, sqrt
from libc.string cimport memchr, memcpy, memset

from .base cimport clamp, take, take_zeros
from .centers cimport NORM, read_center
from .data cimport fetch_entries, fetch_floats, is_blank, lone_row
from .distances cimport pair_distances
from .isa cimport OF_DOUBLES, OF_SINGLES, PANEL_ROWS, STRIP, Batch, Entries
from .manhattan cimport manhattan_distances, manhattan_norm
from .rows cimport is_sparse, prefetch_rows

cdef double LEAST = 2.0 ** -16

ctypedef fused real:
    float
    double


cdef enum:
    MOST_LINES = 1 << 15  # in a sparse panel, which then takes 8 MiB
    BLOCK_VALUES = 1 << 19  # each panel is read and turned anew for each block
    LEAST_BLOCKS = 8  # so that there are tasks for several threads
    STRIP_FEATURES = 1024  # a panel then takes half of a 512 KiB L2 cache (fixes last bits)


cdef int64_t pairwise_block(const Data* data) noexcept nogil:
    """The most rows in a block: whole panels. It depends on X alone."""
    cdef int64_t rows = min(BLOCK_VALUES // (data.rows.longest + 1), data.rows.n // LEAST_BLOCKS)
    return PANEL * clamp((rows + PANEL // 2) // PANEL, 2, MOST_ROWS // PANEL)


cdef inline int64_t _lines(const Data* data) noexcept nogil:
    if is_sparse(&data.rows):
        return min(data.rows.d, PANEL * data.rows.longest, <int64_t>MOST_LINES) + 1
    return data.rows.d + 1 if data.rows.d <= MOST_LINES // 2 else 0


cdef int64_t pairwise_bytes(const Data* data) noexcept nogil:
    cdef int64_t block = pairwise_block(data)
    cdef int64_t line = PANEL if is_sparse(&data.rows) else 2 * PANEL + PANEL_ROWS + block
    return 8 * (PANEL * block + 2 * data.pitch + _lines(data) * line)


cdef void open_pairwise(Pairwise* job, const Data* data, int thread, Arena* arena) noexcept nogil:
    cdef int64_t rows = pairwise_block(data) + PANEL_ROWS, d = data.rows.d
    job.data, job.thread, job.capacity, job.panel = data, thread, _lines(data), NULL
    job.manhattan = d == 1 and not data.cosine  # It is then the Euclidean distance, without a root.
    job.rows = NULL
    job.out = <double*>take_zeros(arena, rows * PANEL, sizeof(double))
    job.norms = <double*>take_zeros(arena, rows, sizeof(double))
    job.unsure = <uint8_t*>take(arena, rows, 1)
    job.point = <double*>take_zeros(arena, data.pitch, sizeof(double))
    job.listed = <int64_t*>take(arena, rows, sizeof(int64_t))
    job.found = <double*>take(arena, rows, sizeof(double))
    if job.capacity:
        job.panel = <double*>take_zeros(arena, job.capacity * PANEL, sizeof(double))
    if is_sparse(&data.rows):
        job.line_of = <int32_t*>take_zeros(arena, d, sizeof(int32_t))
        job.column_of = <int32_t*>take(arena, job.capacity, sizeof(int32_t))
        job.lines = <int32_t*>take(arena, data.rows.longest + 1, sizeof(int32_t))
    elif job.capacity:
        job.origin = <double*>take(arena, d, sizeof(double))
        job.values = <double*>take_zeros(arena, (rows + PANEL) * d, sizeof(double))


cdef void load_block(Pairwise* job, const int64_t* rows, int64_t count) noexcept nogil:
    cdef const Data* data = job.data
    cdef Entries entries
    cdef int64_t r
    job.rows, job.count = rows, count
    forget_twins(job)
    if is_sparse(&data.rows):
        for r in range(count):
            job.norms[r] = _load_sparse(job, rows[r], &entries)
    elif job.panel != NULL:
        memset(job.origin, 0, data.rows.d * sizeof(double))
        if not (job.manhattan or is_blank(data, rows[0])):
            shift_rows(data, job.thread, rows, 1, job.origin, job.origin, job.norms)
        prefetch_rows(&data.rows, rows, count)
        shift_rows(data, job.thread, rows, count, job.origin, job.values, job.norms)


cdef void forget_twins(Pairwise* job) noexcept nogil:
    """A task that keeps the last one's block calls this, so that threads have no effect."""
    memset(job.twin, -1, sizeof(job.twin))


cdef double _load_sparse(const Pairwise* job, int64_t row, Entries* entries) noexcept nogil:
    """Return the norm. That of a blank row is NaN, which leaves its distances to `_settle`."""
    cdef double norm
    cdef Batch batch
    if fetch_entries(job.data, job.thread, row, entries) == 0:
        return NAN
    if job.manhattan:
        return manhattan_norm(entries.value, entries.count)
    job.data.kernels.norms(lone_row(&batch, entries.value, entries.count), &norm)
    return norm


cdef void shift_rows(
    const Data* data,
    int thread,
    const int64_t* rows,
    int64_t count,
    const double* origin,
    double* out,
    double* norms,
) noexcept nogil:
    """Write dense rows less the origin, and their norms. That of a blank row is NaN."""
    cdef int64_t done = 0, r
    cdef double factor
    cdef Batch batch
    while done < count:
        fetch_floats(data, thread, rows + done, <int>min(count - done, data.batch), &batch)
        for r in range(batch.count):
            factor = batch.factor[r] if batch.scaled else 1
            if batch.type == OF_SINGLES:
                _shift(<const float*>batch.row[r], factor or NAN, origin, batch.d, out)
            else:
                _shift(<const double*>batch.row[r], factor or NAN, origin, batch.d, out)
            batch.row[r], out = out, out + batch.d
        batch.type = OF_DOUBLES
        data.kernels.norms(&batch, norms + done)
        done += batch.count


cdef inline void _shift(
    const real* row, double factor, const double* origin, int64_t d, double* out
) noexcept nogil:
    cdef int64_t t
    for t in range(d):
        out[t] = row[t] * factor - origin[t]


cdef void measure_panel(Pairwise* job, const int64_t* others, int count) noexcept nogil:
    """Fill in the first `count` columns of `out`."""
    cdef int64_t i
    if is_sparse(&job.data.rows):
        _estimate_sparse(job, others, count)
    elif job.panel != NULL:
        _estimate_dense(job, others, count)
    else:
        memset(job.unsure, True, job.count)
        for i in range(job.count * PANEL):
            job.out[i] = NAN
    _settle(job, others, count)


cdef void _estimate_dense(Pairwise* job, const int64_t* others, int count) noexcept nogil:
    cdef const Data* data = job.data
    cdef int64_t d = data.rows.d, j
    cdef double* panel = job.panel
    cdef double* norms = panel + d * PANEL
    cdef double* values = job.values + (pairwise_block(data) + PANEL_ROWS) * d
    shift_rows(data, job.thread, others, count, job.origin, values, norms)
    for j in range(count, PANEL):
        memcpy(values + j * d, values, d * sizeof(double))
        norms[j] = norms[0]
    if job.manhattan:
        _transpose(values, PANEL, d, 1, panel)
        memset(job.unsure, False, job.count)
        memset(job.out, 0, job.count * PANEL * sizeof(double))
        data.kernels.add_differences(job.values, d, job.count, panel, d, True, job.out)
    elif d < STRIP_FEATURES:
        _transpose(values, PANEL, d, -2, panel)
        data.kernels.pairwise(
            job.values, job.norms, job.count, panel, d, LEAST, not data.cosine, job.out, job.unsure
        )
    else:
        for j in range(PANEL // STRIP):
            _transpose(values + j * STRIP * d, STRIP, d, -2, panel + j * STRIP * d)
        data.kernels.strip_products(job.values, job.count, panel, d, job.out)
        for j in range(job.count):
            _complete(job, j, norms, count)


cdef inline void _transpose(
    const double* rows, int64_t count, int64_t d, double factor, double* out
) noexcept nogil:
    cdef int64_t t, j
    for t in range(d):
        for j in range(count):
            out[t * count + j] = factor * rows[j * d + t]


cdef void _estimate_sparse(Pairwise* job, const int64_t* others, int count) noexcept nogil:
    cdef int32_t used = _scatter(job, others, count)
    cdef int64_t r, i, met
    cdef Entries entries
    cdef double* out
    for r in range(job.count):
        fetch_entries(job.data, job.thread, job.rows[r], &entries)
        met, out = 0, job.out + r * PANEL
        for i in range(entries.count):
            job.lines[met], entries.value[met] = job.line_of[entries.column[i]], entries.value[i]
            met += job.lines[met] != 0
        entries.column, entries.count = job.lines, met
        if job.manhattan:
            _sum_savings(&entries, job.panel, out)
        else:
            job.data.kernels.sparse_products(&entries, job.panel, PANEL, out)
        _complete(job, r, job.panel_norms, count)
    for i in range(1, used):
        job.line_of[job.column_of[i]] = 0
    memset(job.panel, 0, used * PANEL * sizeof(double))


cdef inline void _complete(Pairwise* job, int64_t r, const double* norms, int count) noexcept nogil:
    """Turn a row's products into distances. An empty row has nothing to cancel, and is sure."""
    cdef double norm = job.norms[r], least = LEAST * norm, doubts = 0
    cdef double* out = job.out + r * PANEL
    cdef int j
    for j in range(count):
        out[j] += norm + norms[j]
        doubts = doubts if out[j] >= least else 1
    job.unsure[r] = doubts != 0
    for j in range(count if _is_rooted(job) else 0):
        out[j] = sqrt(out[j])


cdef void _sum_savings(const Entries* entries, const double* panel, double* out) noexcept nogil:
    """Sum |x - y| - |x| - |y|, from a panel that holds -2 y."""
    cdef const double* line
    cdef int64_t i, j
    cdef double x, y
    memset(out, 0, PANEL * sizeof(double))
    for i in range(entries.count):
        line, x = panel + entries.column[i] * PANEL, entries.value[i]
        for j in range(PANEL):
            y = -0.5 * line[j]
            out[j] += fabs(x - y) - (fabs(x) + fabs(y))


cdef int32_t _scatter(Pairwise* job, const int64_t* others, int count) noexcept nogil:
    """Put sparse rows into the panel, and return its lines. One that does not fit gets NaN."""
    cdef int32_t used = 1, column
    cdef Entries entries
    cdef int64_t i, j
    for j in range(count):
        job.panel_norms[j] = _load_sparse(job, others[j], &entries)
        for i in range(entries.count):
            column = entries.column[i]
            if job.line_of[column] == 0:
                if used == job.capacity:
                    job.panel_norms[j] = NAN
                    break
                job.line_of[column], job.column_of[used] = used, column
                used += 1
            job.panel[job.line_of[column] * PANEL + j] = -2 * entries.value[i]
    return used


cdef void _settle(Pairwise* job, const int64_t* others, int count) noexcept nogil:
    cdef int[MOST_ROWS] unsure
    cdef int n_unsure = 0, r, j
    if memchr(job.unsure, True, job.count) == NULL:
        return
    for r in range(job.count):
        unsure[n_unsure] = r
        n_unsure += job.unsure[r] != 0 and job.twin[r] < 0
    for j in range(count):
        _settle_column(job, others[j], unsure, n_unsure, job.out + j)
    for r in range(job.count):
        if job.unsure[r] and job.twin[r] >= 0:
            memcpy(job.out + r * PANEL, job.out + job.twin[r] * PANEL, PANEL * sizeof(double))


cdef void _settle_column(
    Pairwise* job, int64_t other, const int* unsure, int n_unsure, double* column
) noexcept nogil:
    """Rows at distance 0 from the other are twins, of which only the first is measured again."""
    cdef int[MOST_ROWS] places
    cdef int size = 0, first = -1, i, r
    for i in range(n_unsure):
        r = unsure[i]
        if job.twin[r] >= 0 or _square(job, column[r * PANEL]) > 2 * LEAST * job.norms[r]:
            continue
        column[r * PANEL] = 0 if job.rows[r] == other else 2
        job.listed[size], places[size] = job.rows[r], r
        size += job.rows[r] != other and not is_blank(job.data, other)
    if size:
        _define(job, other, size)
    for i in range(size):
        column[places[i] * PANEL] = sqrt(job.found[i]) if _is_rooted(job) else job.found[i]
        if job.found[i] == 0:
            job.twin[places[i]] = first
            first = places[i] if first < 0 else first


cdef void _define(Pairwise* job, int64_t other, int64_t size) noexcept nogil:
    """Measure the listed rows against another by the definition.

    A sparse row is written into a point of zeros and erased again, which does not take d steps.
    """
    cdef bint sparse = is_sparse(&job.data.rows)
    if sparse:
        _write_point(job, other, False)
    else:
        read_center(job.data, job.thread, other, job.point)
    if job.manhattan:
        manhattan_distances(job.data, job.thread, job.listed, size, job.point, job.found)
    else:
        pair_distances(job.data, job.thread, job.listed, job.point, NULL, size, job.found)
    if sparse:
        _write_point(job, other, True)


cdef void _write_point(Pairwise* job, int64_t row, bint erase) noexcept nogil:
    cdef double* norm = job.point + job.data.rows.d + NORM
    cdef Entries entries
    cdef int64_t i
    fetch_entries(job.data, job.thread, row, &entries)
    for i in range(entries.count):
        job.point[entries.column[i]] = 0 if erase else entries.value[i]
    job.data.kernels.long_norm(entries.value, entries.count, norm)
    if job.manhattan:
        norm[0] = manhattan_norm(entries.value, entries.count)


cdef inline bint _is_rooted(const Pairwise* job) noexcept nogil:
    return not (job.data.cosine or job.manhattan)


cdef inline double _square(const Pairwise* job, double distance) noexcept nogil:
    return distance * distance if _is_rooted(job) else distance

"""The rows and weights of one call, and the threads that may read them."""

from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.string cimport memset

from .base cimport CACHE_LINE, OK, ceil_div, clamp, status_of, take, take_zeros
from .centers cimport TRAILER
from .convert cimport FLOAT64, read_values
from .csr cimport check_sparse, entries_bytes, load_entries, spread_rows
from .isa cimport TILE
from .rows cimport is_csr, is_whole, load_batch, rows_in_x, staging_bytes
from .staged cimport recall, remember
from .team cimport start_threads
from .tuning cimport CHUNK, SCRATCH_BYTES


cdef Status open_data(Data* data, int64_t k, Arena* arena) noexcept nogil:
    """Fit the threads and their scratch into the memory promise.

    Very wide rows get fewer threads, and if even one tile is too large, no screen.
    """
    cdef Rows* rows = &data.rows
    cdef Status status = check_sparse(rows, data.team) if is_csr(rows) else OK
    if status != OK:
        return status
    cdef bint sparse = is_csr(rows) and rows.d > data.widest_spread
    rows.by_entries, rows.longest = sparse, rows.longest if sparse else rows.d
    cdef int64_t staged = entries_bytes(rows) if sparse else staging_bytes(rows)
    cdef double room = SCRATCH_BYTES + 0.04 * rows.n * rows.row_bytes + 8.0 * k * rows.d
    # A tile takes up to 10 bytes per value over all its forms, and a score per centre.
    cdef double tile = TILE * (5 * min(k, <int64_t>CHUNK) + 1024)
    cdef double each = tile + (staged + 4 * k if sparse else TILE * (10.0 * rows.d + staged))
    data.has_tiles = each <= room
    data.batch = TILE if data.has_tiles and not sparse else 1
    if not data.has_tiles:
        each = 8.0 * rows.d + staged
    data.team.size = <int>clamp(room / each, 1, data.team.size)
    data.spare_bytes = room - data.team.size * each
    data.pitch = rows.d + (TRAILER if sparse or data.cosine else 0)
    data.staging_each = ceil_div(data.batch * staged, CACHE_LINE) * CACHE_LINE
    # libgomp ends the process if it cannot start a thread, so they start while there is memory.
    cdef double bulk = rows.n * (rows.row_bytes + 16.0) + 8.0 * k * rows.d
    if bulk > 1 << 20:
        start_threads(data.team, bulk > 1 << 24)
    data.staging = <char*>take(arena, data.team.size, data.staging_each)
    data.staged = <Staged*>take_zeros(arena, data.team.size, sizeof(Staged))
    return status_of(arena)


cdef Data subset_of(
    const Data* data, const int64_t* rows, int64_t n, const double* weights
) noexcept nogil:
    """Some rows of `data`, which is no subset itself, with weights of their own or NULL."""
    cdef Data subset = data[0]
    subset.rows.subset, subset.rows.n, subset.held = rows, n, NULL
    subset.weights = Chunk(<const char*>weights, sizeof(double), 0, FLOAT64, False)
    subset.weight_scale, subset.blank_weight = 1, 0
    return subset


cdef void fetch(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil:
    """Load at most `data.batch` dense rows for a kernel. They last until the thread's next."""
    _fetch(data, thread, index, count, not data.cosine, batch)


cdef void fetch_floats(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil:
    """The same in float32 or float64, for `value_at`."""
    _fetch(data, thread, index, count, False, batch)


cdef inline void _fetch(
    const Data* data, int thread, const int64_t* index, int count, bint narrow, Batch* batch
) noexcept nogil:
    cdef const Rows* rows = &data.rows
    cdef int64_t[TILE] room
    index = rows_in_x(rows, index, count, room)
    batch.d = rows.d
    if rows.in_place or not recall(&data.staged[thread], index, count, narrow, batch):
        if is_csr(rows):
            spread_rows(rows, index, count, staging_of(data, thread), batch)
        else:
            load_batch(&data.kernels, rows, index, count, narrow, staging_of(data, thread), batch)
        if not rows.in_place:
            remember(&data.staged[thread], index, batch)
    if data.cosine:
        _find_factors(data, index, batch)


cdef double fetch_entries(
    const Data* data, int thread, int64_t row, Entries* entries
) noexcept nogil:
    """Load one sparse row, and return the factor that its values have been multiplied by."""
    cdef Batch batch
    cdef int64_t i
    row = row_in_x(&data.rows, row)
    load_entries(&data.rows, row, staging_of(data, thread), entries)
    if not data.cosine:
        return 1
    _find_factors(data, &row, lone_row(&batch, entries.value, entries.count))
    cdef double factor = batch.factor[0]
    for i in range(entries.count):
        entries.value[i] *= factor
    return factor


cdef void _find_factors(const Data* data, const int64_t* in_x, Batch* batch) noexcept nogil:
    """A factor is 1 / length, or 0 for a blank row, or NaN if the row is not finite."""
    cdef double[TILE] norms
    cdef int r
    if data.factors != NULL:
        for r in range(batch.count):
            batch.factor[r] = data.factors[in_x[r]]
    else:
        data.kernels.norms(batch, norms)
        for r in range(batch.count):
            batch.factor[r] = 1 / sqrt(norms[r])
        for r in range(batch.count):
            if not 1e-280 < norms[r] < INFINITY:
                batch.factor[r] = _extreme_factor(batch, r)
    batch.scaled = True


cdef double _extreme_factor(const Batch* batch, int r) noexcept nogil:
    """For a row whose squares overflow or vanish. Subnormal numbers alone make a blank row."""
    cdef double largest = 0, norm = 0
    cdef int64_t t
    for t in range(batch.d):
        if not fabs(value_at(batch, r, t)) < INFINITY:
            return NAN
        largest = max(largest, fabs(value_at(batch, r, t)))
    if largest < 2.0 ** -1022:
        return 0
    for t in range(batch.d):
        norm += (value_at(batch, r, t) / largest) * (value_at(batch, r, t) / largest)
    return 1 / largest / sqrt(norm)


cdef void read_row(const Data* data, int thread, int64_t row, double* out) noexcept nogil:
    """Write all d values of a row, as the metric sees them."""
    cdef Entries entries
    cdef Batch batch
    cdef int64_t t
    if is_sparse(&data.rows):
        fetch_entries(data, thread, row, &entries)
        memset(out, 0, data.rows.d * sizeof(double))
        for t in range(entries.count):
            out[entries.column[t]] = entries.value[t]
        return
    fetch_floats(data, thread, &row, 1, &batch)
    for t in range(batch.d):
        out[t] = value_at(&batch, 0, t)


cdef void fetch_weights(
    const Data* data, const int64_t* index, int64_t count, double* out
) noexcept nogil:
    """The scaled weights. That of a blank row is 0, so that it has no say in any centre."""
    cdef int64_t r, row
    if data.weights.data == NULL:
        for r in range(count):
            out[r] = 1
    elif is_whole(&data.rows) or data.rows.subset != NULL:
        read_values(&data.weights, index, count, out)
    else:
        for r in range(count):
            row = row_in_x(&data.rows, index[r])
            read_values(&data.weights, &row, 1, out + r)
    for r in range(count if data.weights.data != NULL else 0):
        out[r] *= data.weight_scale
    for r in range(count if data.blank != NULL else 0):
        out[r] *= not is_blank(data, index[r])

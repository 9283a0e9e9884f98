"""The rows and weights of one call, and the threads that may read them."""

from .base cimport CACHE_LINE, ceil_div, clamp, status_of, take
from .isa cimport TILE
from .rows cimport load_batch, read_values, staging_bytes
from .tuning cimport CHUNK, SCRATCH_BYTES


cdef Status open_data(Data* data, int64_t k, Arena* arena) noexcept nogil:
    """Fit the threads and their scratch into the memory promise.

    Very wide rows get fewer threads, and if even one tile is too large, no screen.
    """
    cdef const Rows* rows = &data.rows
    cdef int64_t staged = staging_bytes(rows)
    cdef double room = SCRATCH_BYTES + 0.04 * rows.n * rows.row_bytes + 8.0 * k * rows.d
    # A tile takes up to 10 bytes per value over all its forms, and a score per centre.
    cdef double each = TILE * (10.0 * rows.d + staged + 5 * min(k, <int64_t>CHUNK) + 1024)
    data.has_tiles = each <= room
    data.batch = TILE if data.has_tiles else 1
    if not data.has_tiles:
        each = 8.0 * rows.d + staged
    data.team.size = <int>clamp(room / each, 1, data.team.size)
    data.staging_each = ceil_div(data.batch * staged, CACHE_LINE) * CACHE_LINE
    data.staging = <char*>take(arena, data.team.size, data.staging_each)
    return status_of(arena)


cdef void fetch(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil:
    """Load at most `data.batch` rows. They last until the thread's next fetch."""
    cdef char* staging = data.staging + thread * data.staging_each
    load_batch(&data.rows, index, count, staging, batch)


cdef void fetch_weights(
    const Data* data, const int64_t* index, int64_t count, double* out
) noexcept nogil:
    cdef int64_t r
    if data.weights.data == NULL:
        for r in range(count):
            out[r] = 1
    else:
        read_values(&data.weights, index, count, out)
        for r in range(count):
            out[r] *= data.weight_scale

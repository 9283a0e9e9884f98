"""Parts of X: a large random one that is read in place, or a small one that is copied."""

from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy

from .base cimport ALL_BLANK, OK, ceil_div, status_of, take
from .convert cimport FLOAT32, FLOAT64, Chunk
from .data cimport distance_cost, fetch_floats, list_rows, tile_weights
from .isa cimport TILE, Batch
from .random cimport next_uniform
from .rows cimport Indices, array_rows, is_sparse, prefetch_rows
from .team cimport parallel_for


cdef Status draw_sample(
    const Data* data, Random* random, int64_t size, Data* sample, Arena* arena
) noexcept nogil:
    """Choose up to `size` rows of the whole of X, in order, each of positive weight alike."""
    cdef int64_t n = data.rows.n, left = 0, count = 0, tile, r
    cdef bint wide = n > INT32_MAX
    cdef void* chosen = take(arena, size + 1, 8 if wide else 4)
    cdef double[TILE] weights
    for tile in range(ceil_div(n, TILE)):
        for r in range(tile_weights(data, tile, weights)):
            left += weights[r] > 0
    for tile in range(ceil_div(0 if arena.failed else n, TILE)):  # Knuth's selection sampling
        for r in range(tile_weights(data, tile, weights)):
            if weights[r] > 0:
                if wide:
                    (<int64_t*>chosen)[count] = tile * TILE + r
                else:
                    (<int32_t*>chosen)[count] = <int32_t>(tile * TILE + r)
                count += next_uniform(random) * left < size - count
                left -= 1
    sample[0] = data[0]
    sample.rows.sample, sample.rows.n, sample.blank_weight = Indices(chosen, wide), count, 0
    return status_of(arena) or (OK if count else ALL_BLANK)


cdef void* room_to_copy(const Data* data, int64_t n, Arena* arena) noexcept nogil:
    """Allocate for a copy of n rows, or return NULL if they should stay where they are."""
    cdef int64_t size = n * (data.rows.d * (4 if data.rows.single else 8) + 8 * data.cosine)
    if size > data.spare_bytes / 2 or is_sparse(&data.rows):
        return NULL
    return take(arena, size, 1)


cdef struct Copy:
    const Data* data
    double* factors
    char* values
    int64_t row_bytes


cdef Status copy_subset(Data* subset, void* room) noexcept nogil:
    """Gather rows that are not blank and will be read often. That changes no result."""
    cdef int64_t n = subset.rows.n, d = subset.rows.d, size = 4 if subset.rows.single else 8
    if room == NULL:
        return OK
    cdef Copy job = Copy(subset, <double*>room, <char*>room + 8 * n * subset.cosine, d * size)
    cdef Status status = parallel_for(
        subset.team, _copy_tile, &job, ceil_div(n, TILE), n * (20 + distance_cost(subset))
    )
    cdef Chunk first = Chunk(job.values, d * size, 0, FLOAT32 if size == 4 else FLOAT64, False)
    subset.rows, subset.blank = array_rows(first, size, n, d), NULL
    subset.factors = job.factors if subset.cosine else NULL
    return status


cdef Status _copy_tile(void* context, int64_t tile, int thread) noexcept nogil:
    cdef Copy* job = <Copy*>context
    cdef int64_t[TILE] rows
    rows[0] = 0  # The compiler cannot see that no tile is empty.
    cdef int count = list_rows(tile * TILE, job.data.rows.n, TILE, rows), done = 0, r
    cdef Batch batch
    prefetch_rows(&job.data.rows, rows, count)
    while done < count:
        fetch_floats(job.data, thread, rows + done, min(count - done, job.data.batch), &batch)
        for r in range(batch.count):
            memcpy(job.values + rows[done + r] * job.row_bytes, batch.row[r], job.row_bytes)
            if batch.scaled:
                job.factors[rows[done + r]] = batch.factor[r]
        done += batch.count
    return OK

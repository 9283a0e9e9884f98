"""The starts that the engine can make by itself."""

from libc.stdint cimport uint64_t

from .base cimport OK, Arena, ceil_div, new_arena, release
from .plusplus cimport plusplus
from .random cimport hash_at, next_bits
from .rows cimport read_row
from .team cimport parallel_for
from .tuning cimport STRIPE
from .urn cimport Urn, draw_distinct, open_urn


cdef Status choose_rows(
    Data* data, Random* random, int64_t trials, int32_t k, int64_t* rows, double* centers
) noexcept nogil:
    """Choose k rows by k-means++ with so many trials, or at random if `trials` is 0."""
    cdef Arena arena = new_arena()
    cdef Urn urn
    cdef int32_t j
    cdef Status status = open_urn(&urn, data, &arena) or (
        plusplus(&urn, random, trials, rows, k)
        if trials > 0
        else draw_distinct(&urn, random, rows, 0, k)
    )
    release(&arena)
    for j in range(k if status == OK else 0):
        read_row(&data.rows, rows[j], centers + j * data.rows.d)
    return status


cdef struct Partition:
    uint64_t seed
    int64_t n
    uint64_t k
    int32_t* labels


cdef Status random_partition(
    Data* data, Random* random, int32_t k, const int64_t* rows, int32_t* labels
) noexcept nogil:
    """Label every row at random, but rows[j] as j, so that no cluster is empty."""
    cdef Partition job = Partition(next_bits(random), data.rows.n, k, labels)
    cdef Status status = parallel_for(
        &data.team, _label_stripe, &job, ceil_div(job.n, STRIPE), job.n
    )
    cdef int32_t j
    for j in range(k):
        labels[rows[j]] = j
    return status


cdef Status _label_stripe(void* context, int64_t stripe, int thread) noexcept nogil:
    cdef Partition job = (<Partition*>context)[0]
    cdef int64_t row
    for row in range(stripe * STRIPE, min((stripe + 1) * STRIPE, job.n)):
        job.labels[row] = <int32_t>(hash_at(job.seed, row) % job.k)
    return OK

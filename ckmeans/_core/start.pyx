"""The starting centres of a run, from whichever source the caller named."""

from libc.stdint cimport int64_t

from .base cimport OK, Arena, new_arena, release, status_of, take
from .centers cimport read_center, round_center, round_centers
from .coreset cimport seed_from_sample, worth_sampling
from .random cimport next_bits
from .seeding cimport PLUSPLUS, choose_rows, random_partition
from .step cimport cluster_means


cdef Status make_start(
    Data* data, const Start* start, Random* random, int32_t k, int32_t* labels, double* centers
) noexcept nogil:
    """`labels` is room for n of them."""
    cdef Arena arena = new_arena()
    cdef int64_t* rows = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef Status status = status_of(&arena)
    cdef int64_t j
    if start.supply != NULL:
        status = status or start.supply(start.context, next_bits(random), centers)
    elif start.seeding.method == PLUSPLUS and worth_sampling(data.rows.n, k):
        status = status or seed_from_sample(data, random, start.seeding, k, labels, centers)
    else:
        status = status or choose_rows(data, random, start.seeding, 0, k, rows, centers)
        if status == OK and start.partition:
            status = random_partition(data, random, k, rows, labels) or cluster_means(
                data, labels, k, centers
            )
            for j in range(k if status == OK and data.cosine else 0):
                if not round_center(data, centers + j * data.pitch):  # Its rows cancel.
                    read_center(data, 0, rows[j], centers + j * data.pitch)
    release(&arena)
    return status or round_centers(data, centers, k)

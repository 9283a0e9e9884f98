"""The starts that the engine can make by itself."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .assign cimport lower_distances
from .base cimport OK, Arena, ceil_div, new_arena, release
from .centers cimport read_center
from .minmax cimport farthest_first
from .outliers cimport Outliers, open_outliers
from .plusplus cimport plusplus
from .random cimport hash_at, next_bits
from .team cimport parallel_for
from .tuning cimport STRIPE
from .urn cimport Urn, draw_distinct, fill_urn, open_urn


cdef struct Chooser:
    Urn urn
    Random* random
    int64_t* rows
    double* centers
    int32_t count, k


cdef Status choose_rows(
    Data* data,
    Random* random,
    Seeding seeding,
    int32_t given,
    int32_t k,
    int64_t* rows,
    double* centers,
) noexcept nogil:
    """Extend the `given` centres, whose rows become -1, to k with rows of X.

    If too few rows differ from the centres so far, the rest are drawn by weight alone.
    """
    cdef Arena arena = new_arena()
    cdef Chooser job
    cdef int32_t j
    job.random, job.rows, job.centers, job.count, job.k = random, rows, centers, given, k
    for j in range(given):
        rows[j] = -1
    cdef Status status = open_urn(&job.urn, data, &arena)
    if seeding.method == ROBIN:
        status = status or _robin(&job, seeding, &arena)
    if seeding.method != RANDOM_ROWS and (seeding.method != ROBIN or job.count < k):
        status = status or _draw_up_to(&job, 1) or _measure(&job)
    if seeding.method == PLUSPLUS:
        status = status or plusplus(&job.urn, random, seeding.trials, rows, centers, &job.count, k)
    elif seeding.method != RANDOM_ROWS:  # For ROBIN, only if too few rows passed its test.
        status = status or farthest_first(&job.urn, NULL, 0, rows, centers, &job.count, k)
    status = status or _draw_up_to(&job, k)
    release(&arena)
    return status


cdef Status _draw_up_to(Chooser* job, int32_t count) noexcept nogil:
    cdef const Data* data = job.urn.data
    if job.count >= count:
        return OK
    cdef Status status = draw_distinct(&job.urn, job.random, job.rows, job.count, count)
    while status == OK and job.count < count:
        read_center(data, 0, job.rows[job.count], job.centers + job.count * data.pitch)
        job.count += 1
    return status


cdef Status _measure(Chooser* job) noexcept nogil:
    """Make each mass the squared distance to the nearest centre. This checks every row."""
    return fill_urn(&job.urn, INFINITY) or lower_distances(
        job.urn.data, job.centers, job.count, job.urn.mass
    )


cdef Status _robin(Chooser* job, Seeding seeding, Arena* arena) noexcept nogil:
    """Without given centres, the first is the farthest from a random row."""
    cdef Outliers outliers
    cdef Status status = open_outliers(&outliers, &job.urn, job.random, seeding.n_neighbors, arena)
    if status == OK and job.count == 0:
        status = _draw_up_to(job, 1) or _measure(job)
        job.count = 0
        status = status or farthest_first(
            &job.urn, &outliers, seeding.max_factor, job.rows, job.centers, &job.count, 1
        )
        job.count = 1  # If no row passed, the random one stands.
    return status or _measure(job) or farthest_first(
        &job.urn, &outliers, seeding.max_factor, job.rows, job.centers, &job.count, job.k
    )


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
        data.team, _label_stripe, &job, ceil_div(job.n, STRIPE), job.n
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

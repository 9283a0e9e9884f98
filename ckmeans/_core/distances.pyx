"""Squared distances by the float64 definition, and their sum."""

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport fabs, isfinite

from .base cimport (
    NOT_FINITE,
    OK,
    VANISHED,
    Arena,
    ceil_div,
    clamp,
    new_arena,
    release,
    status_of,
    take,
)
from .data cimport fetch, fetch_weights, list_rows, value_at
from .isa cimport TILE
from .team cimport parallel_for
from .tuning cimport STRIPE, exact_cost

cdef int32_t[TILE] FIRST_CENTER  # all zero


cdef void pair_distances(
    const Data* data,
    int thread,
    const int64_t* rows,
    const double* centers,
    const int32_t* ids,
    int64_t count,
    double* out,
) noexcept nogil:
    """Measure rows[i] against centre ids[i], or against the first if `ids` is NULL."""
    cdef Batch batch
    cdef int64_t done = 0
    while done < count:
        fetch(data, thread, rows + done, <int>min(count - done, data.batch), &batch)
        data.kernels.distances(
            &batch, centers, ids + done if ids != NULL else &FIRST_CENTER[0], out + done
        )
        done += batch.count


cdef void batch_distances(
    const Kernels* kernels, const Batch* batch, const double* center, double* out
) noexcept nogil:
    kernels.distances(batch, center, FIRST_CENTER, out)


cdef double distance_between(
    const Kernels* kernels, const double* a, const double* b, int64_t d
) noexcept nogil:
    cdef Batch batch
    cdef double distance
    batch.row[0], batch.d, batch.count, batch.single = a, d, 1, False
    batch_distances(kernels, &batch, b, &distance)
    return distance


cdef Status check_centers(const double* centers, int64_t k, int64_t d) noexcept nogil:
    """Refuse centres that differ, but all by so little that every row would tie."""
    cdef double gap = _widest_gap(centers, k, d)
    return VANISHED if gap > 0 and gap * gap < DBL_MIN else OK


cdef double _widest_gap(const double* centers, int64_t k, int64_t d) noexcept nogil:
    """Between one centre and the next; or the first whose square does not vanish."""
    cdef double gap = 0
    cdef int64_t i
    for i in range(d, k * d):
        gap = max(gap, fabs(centers[i] - centers[i - d]))
        if gap * gap >= DBL_MIN:
            break
    return gap


cdef struct Inertia:
    Data* data
    const double* centers
    const int32_t* labels
    int64_t block  # depends on d alone, as it orders a sum
    double* partials
    bint probing  # leave out the weights, and let no row that differs count as 0


cdef Status inertia(
    Data* data, const double* centers, int32_t k, const int32_t* labels, double* out
) noexcept nogil:
    """Sum the rows' squared distances to their centres, times their scaled weights.

    `labels` may be NULL if k is 1.
    """
    cdef Arena arena = new_arena()
    cdef int64_t n = data.rows.n, d = data.rows.d, size = clamp((1 << 18) // d, 16, STRIPE)
    cdef double* partials = <double*>take(&arena, ceil_div(n, size), sizeof(double))
    cdef Inertia job = Inertia(data, centers, labels, size, partials, False)
    cdef Status status = status_of(&arena) or _total(&job, out)
    cdef double unweighted
    if status == OK and out[0] < DBL_MIN and _widest_gap(centers, k, d) ** 2 < DBL_MIN:
        job.probing = True  # All of X may be too small to measure.
        status = check_centers(centers, k, d) or _total(&job, &unweighted)
        if status == OK and 0 < unweighted < DBL_MIN:
            status = VANISHED
    release(&arena)
    return status


cdef Status _total(Inertia* job, double* out) noexcept nogil:
    cdef int64_t n = job.data.rows.n, blocks = ceil_div(n, job.block), block
    cdef double cost = n * exact_cost(job.data.rows.d)
    cdef Status status = parallel_for(&job.data.team, _sum_block, job, blocks, cost)
    out[0] = 0
    for block in range(blocks if status == OK else 0):
        out[0] += job.partials[block]
    return status if isfinite(out[0]) else NOT_FINITE


cdef Status _sum_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Inertia* job = <Inertia*>context
    cdef int64_t first = block * job.block, stop = min(first + job.block, job.data.rows.n), t
    cdef const int32_t* ids = &FIRST_CENTER[0]
    cdef int64_t[TILE] rows
    cdef double[TILE] distances, weights
    cdef double total = 0
    cdef Batch batch
    cdef int r
    while first < stop:
        fetch(job.data, thread, rows, list_rows(first, stop, job.data.batch, rows), &batch)
        fetch_weights(job.data, rows, batch.count, weights)
        if job.labels != NULL:
            ids = job.labels + first
        job.data.kernels.distances(&batch, job.centers, ids, distances)
        for r in range(batch.count if job.probing else 0):
            weights[r] = weights[r] > 0
            for t in range(batch.d if distances[r] == 0 else 0):
                if value_at(&batch, r, t) != job.centers[ids[r] * batch.d + t]:
                    distances[r] = DBL_MIN * DBL_EPSILON
        for r in range(batch.count):
            total += weights[r] * distances[r]
        first += batch.count
    job.partials[block] = total
    return OK

"""The distance from every row to every centre."""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.stdint cimport int64_t

from .base cimport NOT_FINITE, OK, Arena, ceil_div, new_arena, release, status_of, take
from .data cimport fetch, list_rows
from .distances cimport check_centers
from .isa cimport MAX_LANES, TILE, Batch
from .team cimport parallel_for, task_size
from .tuning cimport STRIPE, exact_cost

ctypedef fused real:
    float
    double


cdef struct Transform:
    Data* data
    double* panels  # the centres, one in each lane
    int32_t k
    int64_t block
    void* out
    bint single


cdef Status transform(
    Data* data, const double* centers, int32_t k, void* out, bint single
) noexcept nogil:
    """Write the n x k distances, not squared, as float32 or float64."""
    cdef Arena arena = new_arena()
    cdef int64_t n = data.rows.n, d = data.rows.d, lanes = data.kernels.lanes, j, t
    cdef int64_t padded = ceil_div(k, lanes) * lanes
    cdef double cost = padded * exact_cost(d) / 2
    cdef int64_t block = task_size(&data.team, n, cost, 4, STRIPE)
    cdef double* panels = <double*>take(&arena, padded * d, sizeof(double))
    cdef Transform job = Transform(data, panels, k, block, out, single)
    cdef Status status = status_of(&arena) or check_centers(centers, k, d)
    for j in range(padded if status == OK else 0):
        for t in range(d):
            panels[(j - j % lanes) * d + t * lanes + j % lanes] = centers[j % k * d + t]
    status = status or parallel_for(
        &data.team, _transform_block, &job, ceil_div(n, block), n * cost
    )
    release(&arena)
    return status


cdef Status _transform_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Transform* job = <Transform*>context
    cdef int64_t first = block * job.block, lanes = job.data.kernels.lanes, panel, j
    cdef int64_t stop = min(first + job.block, job.data.rows.n)
    cdef int64_t[TILE] rows
    cdef double[TILE * MAX_LANES] found
    cdef bint finite = True
    cdef Batch batch
    while first < stop:
        fetch(job.data, thread, rows, list_rows(first, stop, job.data.batch, rows), &batch)
        for panel in range(ceil_div(job.k, lanes)):
            j = panel * lanes
            job.data.kernels.panel_distances(&batch, job.panels + j * batch.d, found)
            if job.single:
                finite &= _store(job, found, batch.count, j, <float*>job.out + first * job.k)
            else:
                finite &= _store(job, found, batch.count, j, <double*>job.out + first * job.k)
        first += batch.count
    return OK if finite else NOT_FINITE


cdef inline bint _store(
    const Transform* job, const double* found, int count, int64_t j, real* out
) noexcept nogil:
    """Copy a panel's distances to the columns from j on, and return whether they fit."""
    cdef int64_t k = job.k, lanes = job.data.kernels.lanes, r, lane
    cdef double largest = FLT_MAX if job.single else DBL_MAX
    cdef bint finite = True
    for r in range(count):
        for lane in range(min(lanes, k - j)):
            finite &= found[r * lanes + lane] <= largest
            out[r * k + j + lane] = <real>found[r * lanes + lane]
    return finite

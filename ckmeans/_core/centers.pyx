"""Centres as users get them, and as the engine measures them.

The two differ under the cosine metric, as rounding to float32 spoils a unit length. The engine
measures the published centre divided by its length, so a fit and a prediction see the same bits.
"""

from libc.math cimport fabs, sqrt

from .base cimport NO_DIRECTION, OK
from .data cimport read_row
from .rows cimport is_sparse
from .team cimport parallel_for

# Scaling leaves a squared length this near to 1, and then does nothing a second time.
cdef double UNIT = 2.0 ** -50


cdef void read_center(const Data* data, int thread, int64_t row, double* center) noexcept nogil:
    """Make a centre at distance 0 from a row."""
    read_row(data, thread, row, center)
    describe_center(data, center)


cdef void describe_center(const Data* data, double* center) noexcept nogil:
    """Fill in the trailer for values that are to be measured as they are."""
    if is_sparse(&data.rows):
        data.kernels.long_norm(center, data.rows.d, center + data.rows.d + NORM)
    if data.cosine:
        center[data.rows.d + LENGTH] = 1


cdef bint round_center(const Data* data, double* center) noexcept nogil:
    """Make a centre that can be published from a mean, unless that lacks a direction."""
    cdef int64_t t
    if data.cosine and data.single and _to_unit(data, center) == 0:
        return False
    for t in range(data.rows.d if data.single else 0):
        center[t] = <float>center[t]
    return _adopt(data, center)


cdef bint _adopt(const Data* data, double* center) noexcept nogil:
    cdef double length = _to_unit(data, center) if data.cosine else 1
    describe_center(data, center)
    if data.cosine:
        center[data.rows.d + LENGTH] = length
    return length != 0


cdef double _to_unit(const Data* data, double* center) noexcept nogil:
    """Divide by the length, and return it."""
    cdef int64_t d = data.rows.d, t
    cdef double[3] norm
    cdef double largest = 1
    data.kernels.long_norm(center, d, norm)
    if norm[NONZEROS] == 0:
        return 0
    if fabs(norm[NORM] - 1) <= UNIT:
        return 1
    if not 1e-280 < norm[NORM] < 1e280:
        largest = 0
        for t in range(d):
            largest = max(largest, fabs(center[t]))
        for t in range(d):
            center[t] /= largest
        data.kernels.long_norm(center, d, norm)
    cdef double length = sqrt(norm[NORM]), inverse = 1 / length
    for t in range(d):
        center[t] *= inverse
    return largest * length


cdef struct Each:
    const Data* data
    double* centers
    bint (*function)(const Data* data, double* center) noexcept nogil


cdef Status round_centers(Data* data, double* centers, int32_t k) noexcept nogil:
    cdef Each job = Each(data, centers, round_center)
    return parallel_for(data.team, _apply, &job, k, k * data.rows.d)


cdef Status adopt_centers(Data* data, double* centers, int32_t k) noexcept nogil:
    """Take values as published centres, and round nothing."""
    cdef Each job = Each(data, centers, _adopt)
    if data.pitch == data.rows.d:
        return OK
    return parallel_for(data.team, _apply, &job, k, k * data.rows.d)


cdef Status _apply(void* context, int64_t j, int thread) noexcept nogil:
    cdef Each* job = <Each*>context
    return OK if job.function(job.data, job.centers + j * job.data.pitch) else NO_DIRECTION


cdef void publish_centers(
    const Data* data, const double* centers, int32_t k, void* out
) noexcept nogil:
    """Write k x d values, as float32 if `data.single`."""
    cdef int64_t d = data.rows.d, j, t
    cdef const double* center
    cdef double length
    for j in range(k):
        center = centers + j * data.pitch
        length = center[d + LENGTH] if data.cosine else 1
        if data.single:
            for t in range(d):
                (<float*>out)[j * d + t] = <float>(center[t] * length)
        else:
            for t in range(d):
                (<double*>out)[j * d + t] = center[t]

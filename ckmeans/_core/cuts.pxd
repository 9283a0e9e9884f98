from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .team cimport Team


cdef struct Point:
    double value, weight


cdef Status best_cuts(
    Team* team, const Point* points, int64_t count, int32_t k, double inertia, int64_t* cuts
) noexcept nogil

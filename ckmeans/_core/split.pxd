from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data


cdef enum:
    FAR_ROWS = 8


# A cluster's inertia and weight, and its farthest row in each of a few classes of rows, or -1.
cdef struct Spread:
    double error, weight
    int64_t row[FAR_ROWS]
    double distance[FAR_ROWS]


cdef Status measure_spreads(
    Data* data, const double* centers, int32_t k, const int32_t* labels, Spread* spreads
) noexcept nogil
cdef void nudge_center(
    const Data* data, int64_t row, const double* center, double typical, double* out
) noexcept nogil

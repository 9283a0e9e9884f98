from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data
from .forms cimport Screen


cdef Status assign(
    Data* data,
    const double* centers,
    int32_t k,
    int32_t n_nearest,
    int32_t* labels,
    double* distances,
) noexcept nogil
cdef Status assign_again(
    Data* data, const Screen* packed, int32_t n_nearest, int32_t* labels, double* distances
) noexcept nogil
cdef Status lower_distances(
    Data* data, const double* centers, int32_t k, double* distances
) noexcept nogil

from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data


cdef Status merge_cheapest(
    const Data* data,
    double* centers,
    double* weights,
    int32_t count,
    int32_t k,
    const int32_t* parents,
    int32_t kept,
    double* cost,
) noexcept nogil

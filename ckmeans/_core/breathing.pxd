from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data
from .random cimport Random


cdef Status breathe(
    Data* data,
    int32_t k,
    double effort,
    bint settled,
    Random* random,
    int32_t* labels,
    double* centers,
) noexcept nogil

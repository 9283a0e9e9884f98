from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Result


cdef Status label_all(Data* data, int32_t k, int32_t* labels, Result* result) noexcept nogil
cdef Status label_and_fill(
    Data* data, int32_t k, const double* pinned, int32_t* labels, Result* result
) noexcept nogil

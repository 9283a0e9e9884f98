from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data


cdef Status transform(Data* data, const double* centers, int32_t k, void* out) noexcept nogil

from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data


cdef Status solve_line(
    Data* data, int32_t k, const int32_t* labels, double inertia, double* centers
) noexcept nogil

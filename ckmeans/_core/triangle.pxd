from libc.stdint cimport int64_t

from .base cimport Arena, Status
from .data cimport Data
from .pairwise cimport Pairwise


cdef Status fill_triangle(
    Data* data, Pairwise* desks, double* triangle, Arena* arena
) noexcept nogil
cdef void read_triangle(
    const double* triangle,
    const int64_t* rows,
    int count,
    const int64_t* others,
    int width,
    double* out,
) noexcept nogil


cdef inline int64_t triangle_size(int64_t n) noexcept nogil:
    return n * (n + 1) // 2

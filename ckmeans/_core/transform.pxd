from libc.stdint cimport int32_t, int64_t

from .base cimport Status, ceil_div
from .data cimport Data


cdef Status transform(Data* data, const double* centers, int32_t k, void* out) noexcept nogil
cdef void fill_panels(
    const Data* data, const double* centers, int64_t k, int64_t width, double* panel
) noexcept nogil
cdef void sparse_squares(
    const Data* data,
    int thread,
    int64_t row,
    const double* centers,
    int32_t k,
    const double* panel,
    double* out,
) noexcept nogil


cdef inline int64_t sparse_width(int64_t k) noexcept nogil:
    return ceil_div(k, 8) * 8

from libc.stdint cimport int32_t

from .data cimport Data


cdef int find_basis(
    const Data* data,
    const double* centers,
    int32_t k,
    const double* origin,
    int most,
    double* basis,
) noexcept nogil

from libc.stdint cimport int64_t

from .data cimport Data


cdef void manhattan_distances(
    const Data* data,
    int thread,
    const int64_t* rows,
    int64_t count,
    const double* center,
    double* out,
) noexcept nogil
cdef void describe_manhattan(const Data* data, double* center) noexcept nogil
cdef double manhattan_norm(const double* values, int64_t count) noexcept nogil

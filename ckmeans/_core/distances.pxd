from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data
from .isa cimport Batch, Kernels


cdef void pair_distances(
    const Data* data,
    int thread,
    const int64_t* rows,
    const double* centers,
    const int32_t* ids,
    int64_t count,
    double* out,
) noexcept nogil
cdef void batch_distances(
    const Kernels* kernels, const Batch* batch, const double* center, double* out
) noexcept nogil
cdef double distance_between(
    const Kernels* kernels, const double* a, const double* b, int64_t d
) noexcept nogil
cdef Status check_centers(const double* centers, int64_t k, int64_t d) noexcept nogil
cdef Status inertia(
    Data* data, const double* centers, int32_t k, const int32_t* labels, double* out
) noexcept nogil

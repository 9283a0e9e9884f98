from libc.stdint cimport int64_t

from ckmeans.capi cimport (
    ckmeans_error,
    ckmeans_matrix,
    ckmeans_options,
    ckmeans_result,
    ckmeans_status,
    ckmeans_type,
)

from .capi_job cimport Job
from .fit cimport Plan


cdef ckmeans_status seed(
    const ckmeans_matrix* X, int64_t k, const ckmeans_options* options, void* centers,
    ckmeans_type centers_type, int64_t* rows, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status fit(
    const ckmeans_matrix* X, int64_t k, const ckmeans_options* options, ckmeans_result* result,
    ckmeans_error* error
) noexcept nogil
cdef Plan plan_for(const Job* job) noexcept nogil

from libc.stdint cimport int32_t

from ckmeans.capi cimport (
    ckmeans_error,
    ckmeans_matrix,
    ckmeans_options,
    ckmeans_status,
    ckmeans_summary,
)


cdef ckmeans_status step(
    const ckmeans_matrix* X, const ckmeans_matrix* centers, const ckmeans_options* options,
    int32_t* labels, ckmeans_summary* summary, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status merge(
    ckmeans_summary* total, const ckmeans_summary* part, ckmeans_error* error
) noexcept nogil

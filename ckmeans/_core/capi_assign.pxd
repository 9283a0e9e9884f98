from libc.stdint cimport int32_t, int64_t

from ckmeans.capi cimport (
    ckmeans_error,
    ckmeans_format,
    ckmeans_matrix,
    ckmeans_options,
    ckmeans_packed,
    ckmeans_status,
    ckmeans_type,
)


cdef ckmeans_status assign(
    const ckmeans_matrix* X, const ckmeans_matrix* centers, int64_t n_nearest,
    const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status pack(
    const ckmeans_matrix* centers, ckmeans_format format, ckmeans_type type,
    const ckmeans_options* options, ckmeans_packed** out, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status assign_packed(
    const ckmeans_matrix* X, const ckmeans_packed* handle, int64_t n_nearest,
    const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
) noexcept nogil
cdef void free_packed(ckmeans_packed* handle) noexcept nogil

from libc.stdint cimport int32_t, int64_t

from ckmeans.capi cimport ckmeans_error, ckmeans_matrix, ckmeans_options, ckmeans_status

from .base cimport Arena, Status
from .data cimport Data
from .team cimport Team


# One call from C. It points into itself, and so must stay where it is.
cdef struct Job:
    ckmeans_matrix X  # this and the next are checked copies, with every field of this build
    ckmeans_options options
    ckmeans_error* error
    int32_t k
    Data data
    Team team
    Arena arena


cdef ckmeans_status begin(
    Job* job, const ckmeans_matrix* X, const ckmeans_options* options, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status end(Job* job, ckmeans_status status) noexcept nogil
cdef ckmeans_status open_rows(Job* job, int64_t k) noexcept nogil
cdef ckmeans_status open_weights(Job* job, bint may_be_zero) noexcept nogil
cdef ckmeans_status describe_centers(
    Job* job, const ckmeans_matrix* given, ckmeans_matrix* out, const char* name
) noexcept nogil
cdef ckmeans_status copy_centers(
    Job* job, const ckmeans_matrix* given, const char* name, bint rounded, double* out
) noexcept nogil
cdef ckmeans_status open_against(
    Job* job, const ckmeans_matrix* given, double** centers
) noexcept nogil
cdef ckmeans_status to_inertia(Job* job, double total, double* out) noexcept nogil
cdef ckmeans_status check_finite(Job* job) noexcept nogil
cdef ckmeans_status explain(Job* job, Status status) noexcept nogil

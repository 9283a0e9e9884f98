# distutils: include_dirs = ckmeans/include
# distutils: depends = ckmeans/include/ckmeans.h

from libc.stdint cimport int64_t

from ckmeans.capi cimport (
    CKMEANS_OK,
    ckmeans_error,
    ckmeans_matrix,
    ckmeans_options,
    ckmeans_status,
    ckmeans_type,
)


cdef extern from * nogil:
    """
    #include <stdio.h>
    #define ck_fail(error, status, ...) \\
        ((error) ? snprintf((error)->message, sizeof (error)->message, __VA_ARGS__) : 0, (status))
    """
    # Write the message, and return the status.
    ckmeans_status fail "ck_fail"(ckmeans_error*, ckmeans_status, const char* format, ...)


cdef inline ckmeans_status succeed(ckmeans_error* error) noexcept nogil:
    if error != NULL:
        error.message[0] = 0
    return CKMEANS_OK


# Counts of rows or values beyond this exceed any memory, and sizes made from them could overflow.
cdef inline int64_t most_values() noexcept nogil:
    return min(<size_t>-1 // 64, <unsigned long long>1 << 50)


cdef ckmeans_status check_pointer(
    const void* pointer, size_t alignment, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status check_optional(
    const void* pointer, size_t alignment, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status check_range(
    long long value, long long low, long long high, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status check_constant(
    int value, int first, int last, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status read_struct(
    const void* given, void* out, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status read_matrix(
    const ckmeans_matrix* given, ckmeans_matrix* out, const char* name, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status read_options(
    const ckmeans_options* given, ckmeans_options* out, ckmeans_error* error
) noexcept nogil
cdef ckmeans_status check_centers_out(
    const void* centers, ckmeans_type type, ckmeans_type rows, ckmeans_error* error
) noexcept nogil
cdef int size_of(ckmeans_type type) noexcept nogil

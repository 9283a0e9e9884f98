"""The C API's checks of pointers, sizes and options. None reads a row."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT32_MAX, INT64_MAX, uintptr_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy

from ckmeans cimport capi as c
from ckmeans.capi cimport CKMEANS_AUTO, CKMEANS_BAD_ARGUMENT

from .._validation import MAX_THREADS
from ..seeding import MAX_NEIGHBORS

cdef int MOST_THREADS = MAX_THREADS, MOST_NEIGHBORS = MAX_NEIGHBORS


cdef int size_of(ckmeans_type type) noexcept nogil:
    if type >= c.CKMEANS_FLOAT16:
        return 2 << (type - c.CKMEANS_FLOAT16)
    return 1 << ((type - c.CKMEANS_INT8) % 4)


cdef ckmeans_status check_pointer(
    const void* pointer, size_t alignment, const char* name, ckmeans_error* error
) noexcept nogil:
    if pointer == NULL:
        return fail(error, CKMEANS_BAD_ARGUMENT, "%s is NULL.", name)
    return check_optional(pointer, alignment, name, error)


cdef ckmeans_status check_optional(
    const void* pointer, size_t alignment, const char* name, ckmeans_error* error
) noexcept nogil:
    # 32-bit systems align 8-byte values to 4.
    if <uintptr_t>pointer % min(alignment, sizeof(void*)):
        return fail(error, CKMEANS_BAD_ARGUMENT, "%s is not aligned for its type.", name)
    return CKMEANS_OK


cdef ckmeans_status check_range(
    long long value, long long low, long long high, const char* name, ckmeans_error* error
) noexcept nogil:
    if low <= value <= high:
        return CKMEANS_OK
    return fail(
        error, CKMEANS_BAD_ARGUMENT, "%s must be at %s %lld, not %lld.",
        name, <const char*>"least" if value < low else <const char*>"most",
        low if value < low else high, value,
    )


cdef ckmeans_status _check_auto(
    long long value, long long high, const char* name, ckmeans_error* error
) noexcept nogil:
    return CKMEANS_OK if value == CKMEANS_AUTO else check_range(value, 1, high, name, error)


cdef ckmeans_status _check_number(
    double value, const char* name, ckmeans_error* error
) noexcept nogil:
    if 0 <= value < INFINITY:
        return CKMEANS_OK
    return fail(
        error, CKMEANS_BAD_ARGUMENT, "%s must be finite and not negative, not %g.", name, value
    )


cdef ckmeans_status check_constant(
    int value, int first, int last, const char* name, ckmeans_error* error
) noexcept nogil:
    if first <= value <= last:
        return CKMEANS_OK
    return fail(error, CKMEANS_BAD_ARGUMENT, "%s is %d, which is no constant for it.", name, value)


cdef ckmeans_status _check_type(
    ckmeans_type type, const char* name, ckmeans_error* error
) noexcept nogil:
    return check_constant(type, c.CKMEANS_INT8, c.CKMEANS_FLOAT64, name, error)


cdef ckmeans_status read_struct(
    const void* given, void* out, const char* name, ckmeans_error* error
) noexcept nogil:
    """Copy the fields that the caller's struct has over `out`, which holds this build's defaults.

    Its `size` becomes the caller's, which is how much may be copied back.
    """
    cdef ckmeans_status status = check_pointer(given, sizeof(size_t), name, error)
    if status != CKMEANS_OK:
        return status
    cdef size_t size = (<const size_t*>given)[0], known = (<size_t*>out)[0]
    if not sizeof(size_t) < size <= known or size % sizeof(size_t):
        return fail(
            error, CKMEANS_BAD_ARGUMENT,
            "%s.size is %zu, but the struct has %zu bytes. Make it with its function in ckmeans.h.",
            name, size, known,
        )
    memcpy(out, given, size)
    return CKMEANS_OK


cdef ckmeans_status read_options(
    const ckmeans_options* given, ckmeans_options* out, ckmeans_error* error
) noexcept nogil:
    out[0] = c.ckmeans_default_options()
    if given == NULL:
        return CKMEANS_OK
    return (
        read_struct(given, out, "options", error)
        or check_constant(out.metric, c.CKMEANS_EUCLIDEAN, c.CKMEANS_COSINE, "metric", error)
        or _check_auto(out.n_threads, MOST_THREADS, "n_threads", error)
        or check_constant(out.init, c.CKMEANS_PLUSPLUS, c.CKMEANS_ROBIN, "init", error)
        or _check_auto(out.n_local_trials, INT32_MAX, "n_local_trials", error)
        or check_range(out.n_neighbors, 1, MOST_NEIGHBORS, "n_neighbors", error)
        or _check_number(out.max_lof, "max_lof", error)
        or _check_auto(out.n_init, INT64_MAX, "n_init", error)
        or check_range(out.max_iter, 1, INT64_MAX, "max_iter", error)
        or _check_number(out.tol, "tol", error)
        or _check_number(0 if out.refine == CKMEANS_AUTO else out.refine, "refine", error)
        or _check_auto(out.max_samples, INT64_MAX, "max_samples", error)
    )


cdef ckmeans_status read_matrix(
    const ckmeans_matrix* given, ckmeans_matrix* out, const char* name, ckmeans_error* error
) noexcept nogil:
    cdef ckmeans_error field
    out[0] = c.ckmeans_dense(NULL, 0, 0, 0, 0, 0)
    cdef ckmeans_status status = read_struct(given, out, name, error)
    if status != CKMEANS_OK:
        return status
    status = (
        check_constant(out.format, c.CKMEANS_DENSE, c.CKMEANS_CSR, "format", &field)
        or _check_type(out.type, "type", &field)
        or check_range(out.n, 1, most_values(), "n", &field)
        or check_range(out.d, 1, INT32_MAX, "d", &field)
        or (_check_csr(out, &field) if out.format == c.CKMEANS_CSR else _check_dense(out, &field))
        or _check_weights(out, &field)
    )
    if status != CKMEANS_OK and error != NULL:
        snprintf(error.message, sizeof(error.message), "%s.%.200s", name, field.message)
    return status


cdef ckmeans_status _check_dense(const ckmeans_matrix* X, ckmeans_error* error) noexcept nogil:
    return (
        check_pointer(X.values, 1, "values", error)
        or _check_stride(X.row_stride, X.n, X.type, "row_stride", error)
        or _check_stride(X.column_stride, X.d, X.type, "column_stride", error)
    )


cdef ckmeans_status _check_csr(const ckmeans_matrix* X, ckmeans_error* error) noexcept nogil:
    return (
        check_range(X.n_values, 0, most_values(), "n_values", error)
        or check_constant(X.indptr_type, c.CKMEANS_INT32, c.CKMEANS_INT64, "indptr_type", error)
        or check_constant(X.indices_type, c.CKMEANS_INT32, c.CKMEANS_INT64, "indices_type", error)
        or check_pointer(X.indptr, size_of(X.indptr_type), "indptr", error)
        or (X.n_values and check_pointer(X.indices, size_of(X.indices_type), "indices", error))
        or (X.n_values and check_pointer(X.values, 1, "values", error))
    )


cdef ckmeans_status _check_weights(const ckmeans_matrix* X, ckmeans_error* error) noexcept nogil:
    if X.weights == NULL:
        return CKMEANS_OK
    return _check_type(X.weight_type, "weight_type", error) or _check_stride(
        X.weight_stride, X.n, X.weight_type, "weight_stride", error
    )


cdef ckmeans_status _check_stride(
    long long stride, int64_t count, ckmeans_type type, const char* name, ckmeans_error* error
) noexcept nogil:
    if count > 1 and 0 < fabs(stride) < size_of(type):
        return fail(
            error, CKMEANS_BAD_ARGUMENT, "%s is %lld, but counts bytes, and a value has %d.",
            name, stride, size_of(type),
        )
    if fabs(stride) * max(count - 1, 1) > 32.0 * most_values():
        return fail(
            error, CKMEANS_BAD_ARGUMENT, "%s is %lld, which leaves the address space.", name, stride
        )
    return CKMEANS_OK


cdef ckmeans_status check_centers_out(
    const void* centers, ckmeans_type type, ckmeans_type rows, ckmeans_error* error
) noexcept nogil:
    """Callers state the type of their buffer, so that a mistake cannot overrun it."""
    cdef ckmeans_type wanted = c.ckmeans_centers_type(rows)
    if type != wanted:
        return fail(
            error, CKMEANS_BAD_ARGUMENT, "centers_type must be CKMEANS_FLOAT%d for this X.type.",
            8 * size_of(wanted),
        )
    return check_pointer(centers, size_of(type), "centers", error)

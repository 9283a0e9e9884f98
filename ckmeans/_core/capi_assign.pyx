"""The C API's assignment, to centres as they come or to centres that were packed before."""

from libc.stdlib cimport free, malloc

from ckmeans cimport capi as c
from ckmeans.capi cimport CKMEANS_BAD_ARGUMENT, CKMEANS_OK

from .assign cimport assign as assign_rows, assign_again
from .base cimport NO_MEMORY, Status, release
from .boundary cimport published_distance, status_text
from .capi_checks cimport check_optional, check_pointer, check_range, fail, read_matrix, succeed
from .capi_job cimport Job, begin, end, explain, open_against, open_rows
from .forms cimport Screen, open_screen, pack_all


# The rows that packing plans for: enough to repay every form, of about 100 values if sparse.
cdef enum:
    MANY_ROWS = 1 << 20
    SPARSE_ROW_BYTES = 1 << 10


# A job that is kept open. Nothing writes to it once it is packed.
cdef struct Packed:
    Job job
    Screen screen
    int64_t indptr[2]


cdef ckmeans_status assign(
    const ckmeans_matrix* X, const ckmeans_matrix* centers, int64_t n_nearest,
    const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
) noexcept nogil:
    cdef Job job
    cdef double* points
    return end(
        &job,
        begin(&job, X, options, error)
        or open_against(&job, centers, &points)
        or _check_outputs(&job, n_nearest, labels, distances)
        or _publish(
            &job,
            assign_rows(&job.data, points, job.k, <int32_t>n_nearest, labels, distances),
            n_nearest,
            distances,
        ),
    )


cdef ckmeans_status _check_outputs(
    Job* job, int64_t n_nearest, const int32_t* labels, const double* distances
) noexcept nogil:
    return (
        check_range(n_nearest, 1, job.k, "n_nearest", job.error)
        or check_pointer(labels, sizeof(int32_t), "labels", job.error)
        or check_optional(distances, sizeof(double), "distances", job.error)
        or (n_nearest > 1 and check_pointer(distances, 1, "distances", job.error))
    )


cdef ckmeans_status _publish(
    Job* job, Status status, int64_t n_nearest, double* distances
) noexcept nogil:
    cdef int64_t i
    if not status and job.data.cosine and distances != NULL:
        for i in range(job.X.n * n_nearest):
            distances[i] = published_distance(&job.data, distances[i])
    return explain(job, status)


cdef ckmeans_status pack(
    const ckmeans_matrix* centers, ckmeans_format format, ckmeans_type type,
    const ckmeans_options* options, ckmeans_packed** out, ckmeans_error* error
) noexcept nogil:
    cdef ckmeans_matrix matrix
    cdef ckmeans_status status = check_pointer(out, sizeof(void*), "packed", error)
    if status != CKMEANS_OK:
        return status
    out[0] = NULL
    status = read_matrix(centers, &matrix, "centers", error)
    if status != CKMEANS_OK:
        return status
    cdef Packed* packed = <Packed*>malloc(sizeof(Packed))
    if packed == NULL:
        return fail(error, c.CKMEANS_NO_MEMORY, "%s", status_text(NO_MEMORY))
    # A row that is never read stands for those to come.
    packed.indptr[0] = packed.indptr[1] = 0
    cdef ckmeans_matrix X = c.ckmeans_csr(
        packed, type, 1, matrix.d, NULL, packed.indptr, c.CKMEANS_INT64, 0
    )
    X.format = format
    status = begin(&packed.job, &X, options, error) or _pack(packed, &matrix)
    if status != CKMEANS_OK:
        free_packed(<ckmeans_packed*>packed)
        return status
    out[0] = <ckmeans_packed*>packed
    return succeed(error)


cdef ckmeans_status _pack(Packed* packed, const ckmeans_matrix* centers) noexcept nogil:
    cdef Job* job = &packed.job
    cdef double* points
    job.options.n_threads = 1  # Each thread's scratch would be kept.
    cdef ckmeans_status status = open_against(job, centers, &points)
    if status != CKMEANS_OK:
        return status
    job.data.rows.n = MANY_ROWS
    if job.X.format == c.CKMEANS_CSR:
        job.data.rows.row_bytes = SPARSE_ROW_BYTES
    return explain(
        job,
        open_screen(&packed.screen, &job.data, points, job.k, &job.arena)
        or pack_all(&packed.screen, job.k),
    )


cdef ckmeans_status assign_packed(
    const ckmeans_matrix* X, const ckmeans_packed* handle, int64_t n_nearest,
    const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
) noexcept nogil:
    cdef const Packed* packed = <const Packed*>handle
    cdef Job job
    return end(
        &job,
        begin(&job, X, options, error)
        or check_pointer(packed, sizeof(void*), "packed", error)
        or _check_match(&job, &packed.job)
        or open_rows(&job, packed.job.k)
        or _check_outputs(&job, n_nearest, labels, distances)
        or _publish(
            &job,
            assign_again(&job.data, &packed.screen, <int32_t>n_nearest, labels, distances),
            n_nearest,
            distances,
        ),
    )


cdef ckmeans_status _check_match(Job* job, const Job* packing) noexcept nogil:
    return (
        _check_same(job, job.X.d, packing.X.d, "X.d")
        or _check_same(job, job.X.format, packing.X.format, "X.format")
        or _check_same(job, job.X.type, packing.X.type, "X.type")
        or _check_same(job, job.options.metric, packing.options.metric, "metric")
    )


cdef ckmeans_status _check_same(
    Job* job, long long value, long long packed, const char* name
) noexcept nogil:
    if value == packed:
        return CKMEANS_OK
    return fail(
        job.error, CKMEANS_BAD_ARGUMENT, "%s is %lld, but the centres were packed for %lld.",
        name, value, packed,
    )


cdef void free_packed(ckmeans_packed* handle) noexcept nogil:
    if handle != NULL:
        release(&(<Packed*>handle).job.arena)
        free(handle)

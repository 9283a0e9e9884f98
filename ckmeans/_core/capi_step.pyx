"""The C API's step over some of the rows, and the merging of its summaries."""

from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int64_t
from libc.string cimport memcpy, memset

from ckmeans cimport capi as c
from ckmeans.capi cimport CKMEANS_BAD_ARGUMENT, CKMEANS_BAD_DATA, CKMEANS_OK, ckmeans_far_row

from .base cimport NO_MEMORY, NOT_FINITE, Arena, new_arena, release, status_of, take
from .boundary cimport published_distance, status_text
from .capi_checks cimport (
    check_optional,
    check_pointer,
    check_range,
    fail,
    most_values,
    read_struct,
    succeed,
)
from .capi_job cimport Job, begin, end, explain, open_against, open_weights, to_inertia
from .farthest cimport FarRow, farthest_rows, merge_farthest
from .step cimport Summary, merge_mean, step as step_rows


cdef ckmeans_status step(
    const ckmeans_matrix* X, const ckmeans_matrix* centers, const ckmeans_options* options,
    int32_t* labels, ckmeans_summary* summary, ckmeans_error* error
) noexcept nogil:
    cdef Job job
    cdef ckmeans_summary out
    cdef double* points
    cdef ckmeans_status status = (
        begin(&job, X, options, error)
        or check_optional(labels, sizeof(int32_t), "labels", error)
        or _read_summary(summary, &out, "summary", error)
        or open_against(&job, centers, &points)
        or _check_shape(&out, job.k, job.X.d, "summary", "centers", error)
        or open_weights(&job, True)
        or _step(&job, points, labels, &out)
    )
    if status == CKMEANS_OK:
        memcpy(summary, &out, out.size)
    return end(&job, status)


cdef ckmeans_status _read_summary(
    const ckmeans_summary* given, ckmeans_summary* out, const char* name, ckmeans_error* error
) noexcept nogil:
    out[0] = c.ckmeans_new_summary(0, 0, NULL, NULL, NULL)
    return (
        read_struct(given, out, name, error)
        or check_range(out.k, 1, INT32_MAX, "A summary's k", error)
        or check_range(out.d, 1, most_values() // out.k, "A summary's d", error)
        or check_pointer(out.means, sizeof(double), "A summary's means", error)
        or check_pointer(out.weights, sizeof(double), "A summary's weights", error)
        or check_pointer(out.sizes, sizeof(int64_t), "A summary's sizes", error)
        or check_optional(out.farthest, sizeof(double), "A summary's farthest", error)
        or check_range(out.first_row, 0, most_values(), "A summary's first_row", error)
    )


cdef ckmeans_status _check_shape(
    const ckmeans_summary* summary, long long k, long long d, const char* name, const char* other,
    ckmeans_error* error
) noexcept nogil:
    if summary.k == k and summary.d == d:
        return CKMEANS_OK
    return fail(
        error, CKMEANS_BAD_ARGUMENT, "%s is %lld x %lld, but %s is %lld x %lld.",
        name, <long long>summary.k, <long long>summary.d, other, k, d,
    )


cdef ckmeans_status _step(
    Job* job, const double* centers, int32_t* labels, ckmeans_summary* out
) noexcept nogil:
    cdef int64_t size = job.k * job.data.pitch, row
    cdef int32_t* nearest = <int32_t*>take(&job.arena, job.X.n, sizeof(int32_t))
    cdef double* means = <double*>take(&job.arena, size, sizeof(double))
    cdef FarRow* far = <FarRow*>take(&job.arena, job.k, sizeof(FarRow))
    cdef Summary summary = Summary(job.k, means, out.weights, out.sizes, 0)
    if job.arena.failed:
        return explain(job, NO_MEMORY)
    memcpy(means, centers, size * sizeof(double))
    cdef ckmeans_status status = (
        explain(job, step_rows(&job.data, centers, nearest, NULL, &summary))
        or to_inertia(job, summary.inertia, &out.inertia)
        or _publish_means(job, means, out)
        or _find_farthest(job, centers, nearest, far, out)
    )
    out.n_rows = out.n_moved = job.X.n
    for row in range(job.X.n if status == CKMEANS_OK and labels != NULL else 0):
        out.n_moved -= labels[row] == nearest[row]
        labels[row] = nearest[row]
    return status


cdef ckmeans_status _publish_means(
    Job* job, const double* means, ckmeans_summary* out
) noexcept nogil:
    cdef int64_t j
    for j in range(out.k):
        memcpy(out.means + j * out.d, means + j * job.data.pitch, out.d * sizeof(double))
        out.weights[j] /= job.data.weight_scale
    if not _all_finite(out.weights, out.k):
        return fail(job.error, CKMEANS_BAD_DATA, "X.weights are too large: their sum overflows.")
    return CKMEANS_OK if _all_finite(out.means, out.k * out.d) else explain(job, NOT_FINITE)


cdef bint _all_finite(const double* values, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if not isfinite(values[i]):
            return False
    return True


cdef ckmeans_status _find_farthest(
    Job* job, const double* centers, const int32_t* labels, FarRow* far, ckmeans_summary* out
) noexcept nogil:
    cdef int64_t count = job.k, i
    out.n_farthest = 0
    if out.farthest == NULL:
        return CKMEANS_OK
    cdef ckmeans_status status = explain(
        job, farthest_rows(&job.data, centers, labels, far, &count)
    )
    if status == CKMEANS_OK:
        for i in range(count):
            far[i].distance = published_distance(&job.data, far[i].distance)
            far[i].row += out.first_row
        _write_farthest(far, count, out)
    return status


cdef void _write_farthest(const FarRow* far, int64_t count, ckmeans_summary* out) noexcept nogil:
    cdef int64_t i
    out.n_farthest = count
    for i in range(count):
        out.farthest[i] = ckmeans_far_row(
            far[i].distance, far[i].row, far[i].label, far[i].fingerprint
        )


cdef void _read_farthest(const ckmeans_summary* summary, FarRow* out) noexcept nogil:
    cdef ckmeans_far_row far
    cdef int64_t i
    for i in range(summary.n_farthest):
        far = summary.farthest[i]
        out[i] = FarRow(far.distance, far.row, <int32_t>far.label, far.fingerprint)


cdef ckmeans_status merge(
    ckmeans_summary* total, const ckmeans_summary* part, ckmeans_error* error
) noexcept nogil:
    cdef ckmeans_summary into, other
    cdef ckmeans_status status = (
        _read_summary(total, &into, "total", error)
        or _read_summary(part, &other, "part", error)
        or _check_shape(&other, into.k, into.d, "part", "total", error)
        or check_range(into.n_rows, 0, most_values(), "total.n_rows", error)
        or check_range(other.n_rows, 0, most_values(), "part.n_rows", error)
    )
    if status != CKMEANS_OK or other.n_rows == 0:
        return status or succeed(error)
    if into.n_rows == 0:
        _start_total(&into, &other)
    status = _merge_farthest(&into, &other, error) or _merge_clusters(&into, &other, error)
    if status == CKMEANS_OK:
        memcpy(total, &into, into.size)
    return status or succeed(error)


cdef void _start_total(ckmeans_summary* total, const ckmeans_summary* part) noexcept nogil:
    memcpy(total.means, part.means, total.k * total.d * sizeof(double))
    memset(total.weights, 0, total.k * sizeof(double))
    memset(total.sizes, 0, total.k * sizeof(int64_t))
    total.inertia = total.n_moved = total.n_farthest = 0


cdef ckmeans_status _merge_clusters(
    ckmeans_summary* total, const ckmeans_summary* part, ckmeans_error* error
) noexcept nogil:
    cdef int64_t k = total.k, d = total.d, j
    for j in range(k):
        total.sizes[j] += part.sizes[j]
        if part.weights[j] != 0:
            merge_mean(
                total.means + j * d, &total.weights[j], part.means + j * d, part.weights[j], d
            )
    total.n_rows += part.n_rows
    total.n_moved += part.n_moved
    total.inertia += part.inertia
    if isfinite(total.inertia) and _all_finite(total.weights, k) & _all_finite(total.means, k * d):
        return CKMEANS_OK
    return fail(error, CKMEANS_BAD_DATA, "The merged inertia, weights or means are not finite.")


cdef ckmeans_status _merge_farthest(
    ckmeans_summary* total, const ckmeans_summary* part, ckmeans_error* error
) noexcept nogil:
    if total.farthest == NULL:
        return CKMEANS_OK
    cdef ckmeans_status status = (
        check_pointer(part.farthest, 1, "part.farthest, which total needs,", error)
        or check_range(total.n_farthest, 0, total.k, "total.n_farthest", error)
        or check_range(part.n_farthest, 0, part.k, "part.n_farthest", error)
    )
    if status != CKMEANS_OK:
        return status
    cdef Arena arena = new_arena()
    cdef int64_t count = total.n_farthest + part.n_farthest
    cdef FarRow* far = <FarRow*>take(&arena, count, sizeof(FarRow))
    if status_of(&arena):
        return fail(error, c.CKMEANS_NO_MEMORY, "%s", status_text(NO_MEMORY))
    _read_farthest(total, far)
    _read_farthest(part, far + total.n_farthest)
    _write_farthest(far, merge_farthest(far, count, total.k), total)
    release(&arena)
    return CKMEANS_OK

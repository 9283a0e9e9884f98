"""One call from C: its buffers described to the engine, and statuses put into words."""

from libc.float cimport FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, fabs, isfinite, isnan
from libc.stdint cimport INT32_MAX
from libc.string cimport memset

from ckmeans cimport capi as c
from ckmeans.capi cimport CKMEANS_BAD_ARGUMENT, CKMEANS_BAD_DATA, CKMEANS_OK, ckmeans_type

from .base cimport CANCELLED, MALFORMED, NO_MEMORY, NOT_FINITE, OK, release, status_of, take
from .boundary cimport admit_centers, published_inertia, scale_for_weights, status_text
from .call cimport open_call
from .capi_checks cimport (
    check_range,
    fail,
    most_values,
    read_matrix,
    read_options,
    size_of,
    succeed,
)
from .convert cimport Chunk, Element, read_values
from .isa cimport TILE
from .rows cimport Indices, array_rows, index_at, sparse_rows
from .survey cimport survey
from .team cimport default_threads, new_team

from .._config import cpu_quota

cdef int QUOTA = min(cpu_quota() or INT_MAX, INT_MAX)


cdef ckmeans_status begin(
    Job* job, const ckmeans_matrix* X, const ckmeans_options* options, ckmeans_error* error
) noexcept nogil:
    """Whatever this returns, `end` must follow."""
    memset(job, 0, sizeof(Job))
    job.error = error
    return read_matrix(X, &job.X, "X", error) or read_options(options, &job.options, error)


cdef ckmeans_status end(Job* job, ckmeans_status status) noexcept nogil:
    release(&job.arena)
    return status or succeed(job.error)


cdef inline Chunk _chunk(const void* values, ckmeans_type type, int64_t stride) noexcept nogil:
    """The public types are in the order of `Element`."""
    return Chunk(<const char*>values, stride, 0, <Element>(type - c.CKMEANS_INT8), False)


cdef inline Chunk _row(const ckmeans_matrix* X, int64_t row) noexcept nogil:
    return _chunk(<const char*>X.values + row * X.row_stride, X.type, X.column_stride)


cdef inline Indices _indptr(const ckmeans_matrix* X) noexcept nogil:
    return Indices(X.indptr, X.indptr_type == c.CKMEANS_INT64)


cdef inline Indices _indices(const ckmeans_matrix* X) noexcept nogil:
    return Indices(X.indices, X.indices_type == c.CKMEANS_INT64)


cdef ckmeans_status open_rows(Job* job, int64_t k) noexcept nogil:
    """Make ready to work on X with k centres. Of X, this reads only CSR indices."""
    cdef const ckmeans_matrix* X = &job.X
    cdef long long stored
    cdef ckmeans_status status = check_range(k, 1, INT32_MAX, "k", job.error)
    if status != CKMEANS_OK or k * X.d > most_values():
        return status or explain(job, NO_MEMORY)
    if X.format == c.CKMEANS_CSR:
        stored = index_at(_indptr(X), X.n)
        if not 0 <= stored <= X.n_values:
            return fail(
                job.error, CKMEANS_BAD_DATA, "X.indptr ends at %lld, but X.n_values is %lld.",
                stored, <long long>X.n_values,
            )
        job.data.rows = sparse_rows(
            _chunk(X.values, X.type, size_of(X.type)), _indices(X), _indptr(X), X.n, X.d
        )
    else:
        job.data.rows = array_rows(
            _chunk(X.values, X.type, X.row_stride), X.column_stride, X.n, X.d
        )
    job.k = <int32_t>k
    job.data.cosine = job.options.metric == c.CKMEANS_COSINE
    job.data.single = c.ckmeans_centers_type(X.type) == c.CKMEANS_FLOAT32
    job.data.weight_scale = 1
    if job.options.n_threads == c.CKMEANS_AUTO:
        job.options.n_threads = min(default_threads(), QUOTA)
    job.team = new_team(job.options.n_threads)
    if job.options.cancel != NULL:
        job.team.cancelled, job.team.context = _cancelled, &job.options
        if _cancelled(&job.options):  # A short call would otherwise never ask.
            return explain(job, CANCELLED)
    return explain(job, open_call(&job.data, &job.team, job.k, &job.arena))


cdef bint _cancelled(void* context) noexcept nogil:
    cdef const ckmeans_options* options = <ckmeans_options*>context
    return options.cancel(options.context) != 0


cdef ckmeans_status open_weights(Job* job, bint may_be_zero) noexcept nogil:
    """Check and scale the weights, and take those of blank rows away."""
    cdef const ckmeans_matrix* X = &job.X
    if X.weights == NULL:
        return explain(job, survey(&job.data, &job.arena))
    cdef Chunk weights = _chunk(X.weights, X.weight_type, X.weight_stride)
    cdef Scan scan = _scan(weights, X.n, 0)
    if scan.place < X.n:
        return fail(
            job.error, CKMEANS_BAD_DATA,
            "X.weights must be finite and at least 0, but is %g at row %lld.",
            scan.value, scan.place,
        )
    if scan.largest == 0 and not may_be_zero:
        return fail(job.error, CKMEANS_BAD_DATA, "X.weights are all zero. One must be positive.")
    job.data.weights, job.data.weight_scale = weights, scale_for_weights(scan.largest)
    return explain(job, survey(&job.data, &job.arena))


cdef struct Scan:
    long long place  # of the first bad value, or the count if there is none
    double value
    double largest  # in magnitude, before that place


cdef Scan _scan(Chunk chunk, int64_t count, double lowest) noexcept nogil:
    """Look for a value that is not finite, or is below `lowest`."""
    cdef double[TILE] values
    cdef double largest = 0
    cdef int64_t first = 0, size, i
    while first < count:
        size = min(count - first, <int64_t>TILE)
        read_values(&chunk, NULL, size, values)
        for i in range(size):
            if not (isfinite(values[i]) and values[i] >= lowest):
                return Scan(first + i, values[i], largest)
            largest = max(largest, fabs(values[i]))
        first += size
        chunk.data += size * chunk.stride
    return Scan(count, 0, largest)


cdef ckmeans_status describe_centers(
    Job* job, const ckmeans_matrix* given, ckmeans_matrix* out, const char* name
) noexcept nogil:
    cdef ckmeans_status status = read_matrix(given, out, name, job.error)
    if status == CKMEANS_OK and out.format != c.CKMEANS_DENSE:
        return fail(job.error, CKMEANS_BAD_ARGUMENT, "%s.format must be CKMEANS_DENSE.", name)
    if status == CKMEANS_OK and out.d != job.X.d:
        return fail(
            job.error, CKMEANS_BAD_ARGUMENT, "%s has %lld features, but X has %lld.",
            name, <long long>out.d, <long long>job.X.d,
        )
    return status


cdef ckmeans_status copy_centers(
    Job* job, const ckmeans_matrix* given, const char* name, bint rounded, double* out
) noexcept nogil:
    """Write checked values `pitch` apart. A start is `rounded`, as an empty cluster may keep it."""
    cdef int64_t d = given.d, t
    cdef long long j
    cdef Chunk row
    cdef Scan scan
    rounded &= job.data.single and not job.data.cosine
    for j in range(given.n):
        row = _row(given, j)
        scan = _scan(row, d, -INFINITY)
        if scan.place < d:
            return _blame(job, name, scan.value, j, scan.place)
        if job.data.cosine and scan.largest == 0:
            return fail(
                job.error, CKMEANS_BAD_DATA, "Row %lld of %s is all zeros, so it has no cosine.",
                j, name,
            )
        if rounded and scan.largest > FLT_MAX:
            return fail(
                job.error, CKMEANS_BAD_DATA,
                "Row %lld of %s is too large for the float32 centres of this X.", j, name,
            )
        read_values(&row, NULL, d, out)
        for t in range(d if rounded else 0):
            out[t] = <float>out[t]
        out += job.data.pitch
    return CKMEANS_OK


cdef ckmeans_status open_against(
    Job* job, const ckmeans_matrix* given, double** centers
) noexcept nogil:
    """`open_rows` for the given centres, which come back in the engine's form."""
    cdef ckmeans_matrix matrix
    cdef ckmeans_status status = describe_centers(job, given, &matrix, "centers") or open_rows(
        job, matrix.n
    )
    if status != CKMEANS_OK:
        return status
    centers[0] = <double*>take(&job.arena, job.k * job.data.pitch, sizeof(double))
    return (
        explain(job, status_of(&job.arena))
        or copy_centers(job, &matrix, "centers", False, centers[0])
        or explain(job, admit_centers(&job.data, centers[0], job.k))
    )


cdef ckmeans_status to_inertia(Job* job, double total, double* out) noexcept nogil:
    out[0] = published_inertia(&job.data, total)
    if isfinite(out[0]):
        return CKMEANS_OK
    return fail(job.error, CKMEANS_BAD_DATA, "X.weights are too large: the inertia overflows.")


cdef ckmeans_status explain(Job* job, Status status) noexcept nogil:
    """The engine notices bad values and indices. This finds and names the first."""
    if status == OK:
        return CKMEANS_OK
    if status == CANCELLED:
        return fail(job.error, c.CKMEANS_CANCELLED, "The cancel callback ended the call.")
    if status == NO_MEMORY:
        return fail(job.error, c.CKMEANS_NO_MEMORY, "%s", status_text(status))
    return (
        (status == NOT_FINITE and check_finite(job))
        or (status == MALFORMED and _check_indices(job))
        or fail(job.error, CKMEANS_BAD_DATA, "%s", status_text(status))
    )


cdef ckmeans_status check_finite(Job* job) noexcept nogil:
    cdef const ckmeans_matrix* X = &job.X
    cdef int64_t count, row
    cdef Scan scan
    if X.format == c.CKMEANS_CSR:
        count = index_at(_indptr(X), X.n)
        scan = _scan(job.data.rows.first, count, -INFINITY)
        if scan.place == count:
            return CKMEANS_OK
        return _blame(
            job, "X", scan.value, _row_of(X, scan.place), index_at(_indices(X), scan.place)
        )
    for row in range(X.n):
        scan = _scan(_row(X, row), X.d, -INFINITY)
        if scan.place < X.d:
            return _blame(job, "X", scan.value, row, scan.place)
    return CKMEANS_OK


cdef ckmeans_status _blame(
    Job* job, const char* name, double value, long long row, long long column
) noexcept nogil:
    return fail(
        job.error, CKMEANS_BAD_DATA, "%s contains %s at row %lld, column %lld.",
        name, <const char*>"NaN" if isnan(value) else <const char*>"infinity", row, column,
    )


cdef ckmeans_status _check_indices(Job* job) noexcept nogil:
    cdef const ckmeans_matrix* X = &job.X
    cdef Indices indptr = _indptr(X)
    cdef long long i, column
    for i in range(X.n + 1):
        if index_at(indptr, i) < index_at(indptr, i - 1) if i else index_at(indptr, 0) != 0:
            return fail(
                job.error, CKMEANS_BAD_DATA,
                "X.indptr must start at 0 and never fall, but entry %lld is %lld.",
                i, <long long>index_at(indptr, i),
            )
    for i in range(index_at(indptr, X.n)):
        column = index_at(_indices(X), i)
        if not 0 <= column < X.d:
            return fail(
                job.error, CKMEANS_BAD_DATA,
                "X has %lld columns, but row %lld has a value at index %lld.",
                <long long>X.d, _row_of(X, i), column,
            )
    return CKMEANS_OK


cdef long long _row_of(const ckmeans_matrix* X, int64_t place) noexcept nogil:
    """The CSR row that holds a stored value."""
    cdef long long row = 0
    while index_at(_indptr(X), row + 1) <= place:
        row += 1
    return row

"""Squared distances by the float64 definition, and the passes that need no more."""

from libc.float cimport DBL_MIN
from libc.math cimport isfinite
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from .base cimport (
    NOT_FINITE,
    OK,
    VANISHED,
    Arena,
    ceil_div,
    clamp,
    new_arena,
    release,
    status_of,
    take,
)
from .data cimport fetch, fetch_weights, list_rows
from .isa cimport TILE
from .team cimport Task, parallel_for
from .tuning cimport STRIPE, exact_cost

cdef int32_t[TILE] FIRST_CENTER  # all zero


cdef void pair_distances(
    const Data* data,
    int thread,
    const int64_t* rows,
    const double* centers,
    const int32_t* ids,
    int64_t count,
    double* out,
) noexcept nogil:
    """Measure rows[i] against centre ids[i], or against the first if `ids` is NULL."""
    cdef Batch batch
    cdef int64_t done = 0
    while done < count:
        fetch(data, thread, rows + done, <int>min(count - done, data.batch), &batch)
        data.kernels.distances(
            &batch, centers, ids + done if ids != NULL else &FIRST_CENTER[0], out + done
        )
        done += batch.count


cdef void batch_distances(
    const Kernels* kernels, const Batch* batch, const double* center, double* out
) noexcept nogil:
    kernels.distances(batch, center, FIRST_CENTER, out)


cdef double distance_between(
    const Kernels* kernels, const double* a, const double* b, int64_t d
) noexcept nogil:
    cdef Batch batch
    cdef double distance
    batch.row[0], batch.d, batch.count, batch.single = a, d, 1, False
    batch_distances(kernels, &batch, b, &distance)
    return distance


cdef Status check_centers(const double* centers, int64_t k, int64_t d) noexcept nogil:
    """Refuse centres that differ, but all by so little that every row would tie."""
    cdef Status status = OK
    cdef double difference
    cdef int64_t i
    for i in range(d, k * d):
        difference = centers[i] - centers[i - d]
        if difference * difference >= DBL_MIN:
            return OK
        if difference != 0:
            status = VANISHED
    return status


# A pass over each row's distance to its own centre.
cdef struct Own:
    Data* data
    const double* centers
    const int32_t* labels  # NULL for the first centre
    int64_t block
    double* partials  # for `inertia`: one per block
    FarRow* far  # for `farthest_rows`: room for 2 * wanted per thread
    int64_t* n_far
    int64_t wanted


cdef struct OwnBatch:
    int64_t stop
    int count
    int64_t row[TILE]
    double distance[TILE]
    double weight[TILE]


cdef inline void _start(const Own* job, int64_t block, OwnBatch* rows) noexcept nogil:
    rows.row[0] = block * job.block
    rows.stop = min(rows.row[0] + job.block, job.data.rows.n)
    rows.count = 0


cdef bint _next(const Own* job, int thread, OwnBatch* rows) noexcept nogil:
    """Measure the next rows of a block, if it has any."""
    cdef int64_t first = rows.row[0] + rows.count
    cdef const int32_t* ids = job.labels + first if job.labels != NULL else job.labels
    rows.count = list_rows(first, rows.stop, job.data.batch, rows.row)
    pair_distances(
        job.data, thread, rows.row, job.centers, ids, rows.count, rows.distance
    )
    fetch_weights(job.data, rows.row, rows.count, rows.weight)
    return rows.count > 0


cdef int64_t _plan(
    Own* job, Data* data, const double* centers, const int32_t* labels
) noexcept nogil:
    """Return the number of blocks. Their size depends on d alone: it orders a sum."""
    job.data, job.centers, job.labels = data, centers, labels
    job.block = clamp((1 << 18) // data.rows.d, 16, STRIPE)
    return ceil_div(data.rows.n, job.block)


cdef Status _run(Own* job, Task task) noexcept nogil:
    cdef int64_t n = job.data.rows.n
    cdef double cost = n * exact_cost(job.data.rows.d)
    return parallel_for(&job.data.team, task, job, ceil_div(n, job.block), cost)


cdef Status inertia(
    Data* data, const double* centers, const int32_t* labels, double* out
) noexcept nogil:
    """Sum the rows' squared distances to their centres, times their scaled weights."""
    cdef Arena arena = new_arena()
    cdef Own job
    cdef int64_t blocks = _plan(&job, data, centers, labels), block
    job.partials = <double*>take(&arena, blocks, sizeof(double))
    cdef Status status = status_of(&arena) or _run(&job, _sum_block)
    out[0] = 0
    if status == OK:
        for block in range(blocks):
            out[0] += job.partials[block]
        if not isfinite(out[0]):
            status = NOT_FINITE
        elif out[0] < DBL_MIN:
            status = _run(&job, _require_equal)
    release(&arena)
    return status


cdef Status _sum_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Own* job = <Own*>context
    cdef OwnBatch rows
    cdef double total = 0
    cdef int r
    _start(job, block, &rows)
    while _next(job, thread, &rows):
        for r in range(rows.count):
            total += rows.weight[r] * rows.distance[r]
    job.partials[block] = total
    return OK


cdef Status _require_equal(void* context, int64_t block, int thread) noexcept nogil:
    """An inertia of zero is true only if the rows equal their centres."""
    cdef Own* job = <Own*>context
    cdef OwnBatch rows
    cdef Batch batch
    cdef const double* center = job.centers
    cdef int64_t d = job.data.rows.d, r, t
    _start(job, block, &rows)
    while _next(job, thread, &rows):
        fetch(job.data, thread, rows.row, rows.count, &batch)
        for r in range(rows.count):
            if job.labels != NULL:
                center = job.centers + job.labels[rows.row[r]] * d
            for t in range(d if rows.weight[r] > 0 else 0):
                if center[t] != (
                    (<const float*>batch.row[r])[t]
                    if batch.single
                    else (<const double*>batch.row[r])[t]
                ):
                    return VANISHED
    return OK


cdef Status farthest_rows(
    Data* data, const double* centers, const int32_t* labels, FarRow* out, int64_t* count
) noexcept nogil:
    """List up to `count` rows of positive weight and distance, the farthest first."""
    cdef Arena arena = new_arena()
    cdef Own job
    cdef int64_t found = 0, thread, i
    _plan(&job, data, centers, labels)
    job.wanted = count[0]
    job.far = <FarRow*>take(&arena, data.team.size * 2 * job.wanted, sizeof(FarRow))
    job.n_far = <int64_t*>take(&arena, data.team.size, sizeof(int64_t))
    cdef Status status = status_of(&arena)
    if status == OK:
        for thread in range(data.team.size):
            job.n_far[thread] = 0
        status = _run(&job, _collect_far)
    if status == OK:
        for thread in range(data.team.size):
            for i in range(job.n_far[thread]):
                job.far[found] = job.far[thread * 2 * job.wanted + i]
                found += 1
        qsort(job.far, found, sizeof(FarRow), _farther_first)
        count[0] = min(found, job.wanted)
        memcpy(out, job.far, count[0] * sizeof(FarRow))
    release(&arena)
    return status


cdef Status _collect_far(void* context, int64_t block, int thread) noexcept nogil:
    """Keep a thread's farthest rows. Once it has enough, far[wanted - 1] is the bar."""
    cdef Own* job = <Own*>context
    cdef FarRow* far = job.far + thread * 2 * job.wanted
    cdef int64_t count = job.n_far[thread]
    cdef OwnBatch rows
    cdef FarRow row
    cdef int r
    _start(job, block, &rows)
    while _next(job, thread, &rows):
        for r in range(rows.count):
            row = FarRow(rows.distance[r], rows.row[r], job.labels[rows.row[r]])
            if row.distance == 0 or rows.weight[r] == 0:
                continue
            if count >= job.wanted and _farther_first(&row, &far[job.wanted - 1]) > 0:
                continue
            far[count] = row
            count += 1
            if count == job.wanted or count == 2 * job.wanted:
                qsort(far, count, sizeof(FarRow), _farther_first)
                count = job.wanted
    job.n_far[thread] = count
    return OK


cdef int _farther_first(const void* first, const void* second) noexcept nogil:
    cdef const FarRow* a = <const FarRow*>first
    cdef const FarRow* b = <const FarRow*>second
    if a.distance != b.distance:
        return -1 if a.distance > b.distance else 1
    return (a.row > b.row) - (a.row < b.row)

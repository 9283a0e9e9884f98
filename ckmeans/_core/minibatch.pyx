"""A fit from random batches: its start, its stopping rules and its last pass."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from .assign cimport assign
from .base cimport ALL_BLANK, OK, Arena, new_arena, release, status_of, take, take_zeros
from .centers cimport describe_center, read_center, round_center
from .data cimport subset_of
from .distances cimport inertia
from .farthest cimport FarRow, farthest_rows
from .fit cimport Plan, fit_kmeans
from .lloyd cimport Options
from .random cimport Random, new_random, next_bits, next_uniform
from .sample cimport copy_subset, draw_sample, room_to_copy
from .seeding cimport PLUSPLUS
from .start cimport make_start
from .step cimport Summary, label_all, summarize
from .stream cimport learn
from .urn cimport Urn, draw, fill_urn, is_empty, open_urn, weigh_urn

# Step t counts as t to this power, since early batches were labelled by poor centres.
cdef double RECENCY = 2
cdef double START_EFFORT = 0.25


cdef Status start_stream(Data* data, const Schedule* schedule, Stream* stream) noexcept nogil:
    """Make `n_init` starts on a sample, and keep the one that has the least inertia there."""
    cdef Arena arena = new_arena()
    cdef Random random = new_random(stream.seed)
    cdef int64_t size = stream.k * data.pitch * sizeof(double), _restart
    cdef double* centers = <double*>take(&arena, size, 1)
    cdef int32_t* labels = <int32_t*>take(&arena, schedule.init_size, sizeof(int32_t))
    cdef double least = INFINITY, total = 0
    cdef Data sample
    cdef Status status = draw_sample(data, &random, schedule.init_size, &sample, &arena)
    for _restart in range(schedule.n_init):
        status = status or _start(&sample, &schedule.start, &random, stream.k, labels, centers)
        if schedule.n_init > 1:
            status = (
                status
                or assign(&sample, centers, stream.k, 1, labels, NULL)
                or inertia(&sample, centers, stream.k, labels, &total)
            )
        if status != OK:
            break
        if total < least:
            least = total
            memcpy(stream.centers, centers, size)
    release(&arena)
    return status


cdef Status _start(
    Data* sample, const Start* start, Random* random, int32_t k, int32_t* labels, double* centers
) noexcept nogil:
    """Batches seldom leave a local minimum, so a k-means++ start is fitted to its sample.

    That takes a sample with more rows than features.
    """
    cdef int64_t n = sample.rows.n, d = sample.rows.d
    if start.supply != NULL or start.seeding.method != PLUSPLUS or n <= max(d, k):
        return make_start(sample, start, random, k, labels, centers)
    cdef Arena arena = new_arena()
    cdef Options options = Options(k, d, sample.pitch, 1, 10, 1e-2, NULL, NULL, False)
    cdef Plan plan = Plan(start[0], options, START_EFFORT, n, next_bits(random))
    cdef Result result = Result(centers, <int64_t*>take(&arena, k, 8), 0, 0, 0, False, False)
    cdef Status status = status_of(&arena) or fit_kmeans(sample, &plan, labels, &result)
    release(&arena)
    return status


cdef struct Batches:
    Data* data
    const Schedule* schedule
    Random random
    Urn urn  # unused, with NULL masses, if all rows weigh the same
    double weight  # of all rows
    int64_t* rows
    void* copy
    Data batch


cdef Status run_batches(
    Data* data, const Schedule* schedule, Stream* stream, Result* result
) noexcept nogil:
    """Leave in `result` whether a rule ended the fit."""
    cdef Arena arena = new_arena()
    cdef Batches job
    job.data, job.schedule, job.random = data, schedule, new_random(~stream.seed)
    job.rows = <int64_t*>take(&arena, schedule.batch_size, sizeof(int64_t))
    job.copy = room_to_copy(data, schedule.batch_size, &arena)
    job.urn.mass, job.weight = NULL, data.rows.n
    cdef double enough = 0
    cdef Status status = status_of(&arena)
    if schedule.tol > 0:
        status = status or _mean_variance(data, &enough)
    if data.weights.data != NULL or data.blank != NULL:
        status = status or _open_urn(&job, &arena)
    status = status or _run(&job, stream, schedule.tol * enough, result)
    _rescale(stream, job.weight / data.weight_scale / data.rows.n)  # A row stood for the mean.
    release(&arena)
    return status


cdef void _rescale(Stream* stream, double factor) noexcept nogil:
    cdef int32_t j
    for j in range(stream.k):
        stream.counts[j] *= factor
        stream.support[j] *= factor


cdef Status _open_urn(Batches* job, Arena* arena) noexcept nogil:
    cdef Urn* urn = &job.urn
    cdef Status status = open_urn(urn, job.data, arena) or fill_urn(urn, 1) or weigh_urn(urn)
    if status != OK or is_empty(urn):
        return status or ALL_BLANK
    job.weight = urn.tree[1]
    return OK


cdef Status _run(Batches* job, Stream* stream, double enough, Result* result) noexcept nogil:
    cdef const Schedule* schedule = job.schedule
    cdef double rate = min(2.0 * schedule.batch_size / (job.data.rows.n + 1), 1.0)
    cdef double lowest = INFINITY, smoothed = 0, mean, shift
    cdef int64_t idle = 0, step = 0
    cdef Status status = OK
    result.converged = False
    while status == OK and step < schedule.max_steps and not result.converged:
        step += 1
        _rescale(stream, step / (step + RECENCY))
        status = _draw_batch(job) or learn(&job.batch, stream, &mean, &shift)
        mean /= schedule.batch_size
        # The first batch shows only how poor the start was.
        smoothed = mean if step <= 2 else smoothed + rate * (mean - smoothed)
        if step > 1:
            idle = 0 if smoothed < lowest else idle + 1
            lowest = min(lowest, smoothed)
            result.converged = idle >= schedule.patience or (enough > 0 and shift <= enough)
        if schedule.report != NULL:
            status = status or schedule.report(schedule.start.context, step, mean, smoothed)
    return status


cdef Status _draw_batch(Batches* job) noexcept nogil:
    """By weight, and with replacement."""
    cdef int64_t size = job.schedule.batch_size, i
    for i in range(size):
        if job.urn.mass != NULL:
            job.rows[i] = draw(&job.urn, &job.random)
        else:
            job.rows[i] = <int64_t>(next_uniform(&job.random) * job.data.rows.n)
    job.batch = subset_of(job.data, job.rows, size, NULL)
    return copy_subset(&job.batch, job.copy)


cdef Status _mean_variance(Data* data, double* out) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef int32_t* labels = <int32_t*>take_zeros(&arena, data.rows.n, sizeof(int32_t))
    cdef double weight = 1
    cdef int64_t size
    cdef Summary whole = Summary(1, <double*>take_zeros(&arena, data.pitch, 8), &weight, &size, 0)
    cdef Status status = status_of(&arena) or summarize(data, labels, &whole)
    if status == OK:
        describe_center(data, whole.means)
        status = inertia(data, whole.means, 1, NULL, out)
    out[0] /= weight * data.rows.d
    release(&arena)
    return status


cdef Status label_and_fill(
    Data* data, Stream* stream, bint fill, int32_t* labels, Result* result
) noexcept nogil:
    """Label the rows. To `fill`, move empty clusters to the farthest rows while that helps."""
    cdef Arena arena = new_arena()
    cdef int64_t* weighted = <int64_t*>take(&arena, stream.k, sizeof(int64_t))
    cdef FarRow* far = <FarRow*>take(&arena, stream.k, sizeof(FarRow))
    cdef Status status = status_of(&arena) or label_all(data, stream.k, labels, weighted, result)
    cdef double* center
    cdef int64_t count, used, j
    cdef double before
    while status == OK and fill and result.n_empty:
        count, used, before = result.n_empty, 0, result.inertia
        status = farthest_rows(data, stream.centers, labels, far, &count)
        for j in range(stream.k if status == OK else 0):
            if weighted[j] == 0 and used < count:
                center, stream.counts[j] = stream.centers + j * data.pitch, 0
                read_center(data, 0, far[used].row, center)
                round_center(data, center)
                used += 1
        if used:
            status = label_all(data, stream.k, labels, weighted, result)
        fill = result.inertia < before or result.n_empty < used
    release(&arena)
    return status

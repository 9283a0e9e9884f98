"""Fuzzy c-means: Bezdek, Pattern Recognition with Fuzzy Objective Function Algorithms, 1981.

For fixed memberships the objective is a sum of parabolas, one for each value of each centre, with
its lowest point at the weighted mean. The nearest float32 to that is as good as any other, so
rounding each update to the published dtype cannot raise the objective.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from .base cimport OK, Arena, ceil_div, new_arena, release, status_of, take
from .centers cimport NORM, read_center, round_centers
from .rows cimport is_sparse
from .sweep cimport sweep
from .team cimport parallel_for
from .tuning cimport FUZZY_COLUMNS

# A smaller relative change is no step: under a large offset, rounding would never come to rest.
cdef double NOISE = 2.0 ** -51
# A centre with less than this sum of shares has lost them to underflow, as it can near m = 1.
cdef double STARVED = 2.0 ** -960
# A plain sum of sparse rows errs by some 2^-45 of a centre's length. That starts to matter once the
# rows' mean squared distance is below this share of its square.
cdef double TIGHT = 2.0 ** -40


cdef struct Update:
    const Sweep* sums
    double* centers
    double* shifts  # squared: for each task, one per centre


cdef Status fit_fuzzy(Sweep* job, int64_t max_iter, double tol, Result* result) noexcept nogil:
    """Move `result.centers`, which are those of the job, and say how that ended.

    Near the end, each step is some ratio q of the last, so all steps from this one on add up to
    step / (1 - q). The fit ends when that is at most `tol` times the rows' root mean square
    distance to their nearest centres.
    """
    cdef Arena arena = new_arena()
    cdef int64_t tasks = ceil_div(job.data.rows.d, FUZZY_COLUMNS)
    cdef Update update = Update(job, result.centers, <double*>take(&arena, tasks * job.k, 8))
    cdef Status status = status_of(&arena)
    cdef double last = INFINITY, step = 0, radius
    result.n_iter, result.converged = 0, False
    while status == OK and result.n_iter < max_iter and not result.converged:
        result.n_iter += 1
        status = sweep(job)
        if status == OK and not job.relative and _is_tight(job):
            job.relative = True
            status = sweep(job)
        if status == OK:
            radius = sqrt(job.totals.inertia / job.totals.weight)
            if radius > 0:  # Otherwise every row is on a centre, and rounding could only harm.
                status = _move(&update, tasks, &step)
            # One small step shows nothing: next to a row, with a large m, they grow from there.
            result.converged = radius == 0 or step == 0 or (
                last < INFINITY and step <= tol * radius * (1 - step / last)
            )
            last = step
    release(&arena)
    return status


cdef bint _is_tight(const Sweep* job) noexcept nogil:
    cdef double longest = 0
    cdef int32_t j
    for j in range(job.k if is_sparse(&job.data.rows) else 0):
        longest = max(longest, job.centers[j * job.data.pitch + job.data.rows.d + NORM])
    return 0 < job.totals.inertia / job.totals.weight < TIGHT * longest


cdef Status _move(Update* update, int64_t tasks, double* step) noexcept nogil:
    """Update the centres, and find the farthest that one went.

    The first starved centre takes the farthest row. No row misses it, so the objective falls.
    """
    cdef const Sweep* sums = update.sums
    cdef Status status = parallel_for(
        sums.data.team, _move_columns, update, tasks, sums.parts * sums.size
    )
    cdef double shift
    cdef int64_t task, j, row
    step[0] = 0
    for j in range(sums.k if status == OK else 0):
        shift = 0
        for task in range(tasks):
            shift += update.shifts[task * sums.k + j]
        step[0] = max(step[0], sqrt(shift))
    for j in range(sums.k if status == OK else 0):
        if sums.totals.shares[j] < STARVED:
            row, step[0] = sums.totals.farthest_row, INFINITY
            read_center(sums.data, 0, row, update.centers + j * sums.data.pitch)
            break
    if is_sparse(&sums.data.rows):  # for the trailers
        status = status or round_centers(sums.data, update.centers, sums.k)
    return status


cdef Status _move_columns(void* context, int64_t task, int thread) noexcept nogil:
    cdef const Update* update = <Update*>context
    cdef const Sweep* sums = update.sums
    cdef int64_t d = sums.data.rows.d, first = task * FUZZY_COLUMNS, t, part, at
    cdef int64_t count = min(d - first, <int64_t>FUZZY_COLUMNS)
    cdef bint sparse = is_sparse(&sums.data.rows)
    cdef int64_t stride = sums.width if sparse else 1
    cdef double[FUZZY_COLUMNS] means, met
    cdef double* center
    cdef double share
    cdef int32_t j
    for j in range(sums.k):
        center, share = update.centers + j * sums.data.pitch + first, sums.totals.shares[j]
        at, update.shifts[task * sums.k + j] = first * stride + (j if sparse else j * d), 0
        if not share >= STARVED:
            continue
        memset(means, 0, count * sizeof(double))
        memset(met, 0, count * sparse * sizeof(double))
        for part in range(sums.parts):
            for t in range(count):
                means[t] += sums.totals[part].pulls[at + t * stride]
            for t in range(count if sums.relative else 0):
                met[t] += sums.totals[part].met[at + t * stride]
        # A mean is the centre times the part of the shares that pull from it, plus the pull.
        for t in range(count):
            means[t] = (center[t] * (met[t] / share) if sparse else center[t]) + means[t] / share
        for t in range(count if sums.data.single else 0):
            means[t] = <float>means[t]
        update.shifts[task * sums.k + j] = _replace(center, means, count)
    return OK


cdef inline double _replace(double* values, const double* means, int64_t count) noexcept nogil:
    """Return the squared shift."""
    cdef double shift = 0, step
    cdef int64_t t
    for t in range(count):
        step, values[t] = means[t] - values[t], means[t]
        step *= fabs(step) > NOISE * fabs(means[t])
        shift += step * step
    return shift

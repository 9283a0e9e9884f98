"""A search for better centres, after Fritzke's breathing k-means (2020).

A breath splits the few clusters that have the most error, runs a little of Lloyd, merges as many
of the cheapest pairs, and runs a little more. Left alone, most breaths would merge what they split.
So after one that fails, the choice of clusters is partly random, and two splits may not be undone.

The constants were chosen on the data of benchmarks/quality.py. They count rows and iterations, so
the search is the same on every machine.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from .base cimport OK, Arena, new_arena, release, status_of, take
from .data cimport weigh_labels
from .lloyd cimport Options, Progress, Result
from .local cimport fit_local
from .merge cimport merge_cheapest
from .random cimport next_uniform
from .split cimport FAR_ROWS, Spread, measure_spreads, nudge_center


cdef enum:
    BUDGET = 200  # iterations, at an effort of 1
    KEPT_SPLITS = 2


# When to end a run: after so many iterations, or when fewer rows move than about that share.
cdef struct Patience:
    int64_t iterations
    double share

cdef Patience AFTER_SPLITS = Patience(8, 0.02), AFTER_MERGES = Patience(12, 0.01)

# These two are shares of a mean cluster's inertia.
cdef double SUCCESS = 0.02  # A breath that gains less has failed.
cdef double DETOUR = 0.2  # The search goes on from a state that is this much worse than the best.
# Merges whose estimated cost is so many times the gain of the splits are not tried.
cdef double HOPELESS = 2.5
cdef double ROUNDING = 1e-9  # The same clusters in another order are no gain.
cdef double EVEN_SPLITS = 0.75  # their share after a failure


cdef struct Ranked:
    double error
    int32_t id


cdef struct Search:
    Data* data
    Random* random
    int32_t* labels
    int32_t k
    double work

    # The state that breaths start from.
    double* base
    Spread* spreads
    double base_inertia

    # The state during a breath, which has more than k centres.
    int32_t count
    double* centers
    int32_t* parents  # of the new ones
    int64_t* sizes
    double* weights
    Ranked* ranked
    double inertia
    double calm


cdef Status breathe(
    Data* data,
    int32_t k,
    double effort,
    bint settled,
    Random* random,
    int32_t* labels,
    double* centers,
) noexcept nogil:
    """Replace the centres by the best that are met. If `settled`, the labels are theirs."""
    cdef Arena arena = new_arena()
    cdef int32_t depth = <int32_t>min(3 + k // 10, k, data.rows.n - k)
    cdef int64_t room = k + depth
    cdef Search job
    job.data, job.random, job.labels, job.k, job.count, job.work = data, random, labels, k, k, 0
    job.base = <double*>take(&arena, k * data.pitch, sizeof(double))
    job.spreads = <Spread*>take(&arena, k, sizeof(Spread))
    job.centers = <double*>take(&arena, room * data.pitch, sizeof(double))
    job.parents = <int32_t*>take(&arena, depth, sizeof(int32_t))
    job.sizes = <int64_t*>take(&arena, room, sizeof(int64_t))
    job.weights = <double*>take(&arena, room, sizeof(double))
    job.ranked = <Ranked*>take(&arena, k, sizeof(Ranked))
    cdef Status status = status_of(&arena)
    if status == OK:
        _copy(&job, job.centers, centers)
        status = OK if settled else _settle(&job, k, Patience(30, AFTER_MERGES.share))
    status = status or _rebase(&job) or _search(&job, depth, effort, centers)
    release(&arena)
    return status


cdef Status _search(Search* job, int32_t depth, double effort, double* best) noexcept nogil:
    cdef double least = job.base_inertia, chances = effort * min(3.5 + job.k / 20.0, 8.0)
    cdef double enough = max(SUCCESS / job.k, 5e-4)
    cdef Status status = OK
    cdef int64_t failures = 0
    while status == OK and depth > 0 and failures < chances and job.work < effort * BUDGET:
        status = _breath(job, depth, failures > 0)
        if job.inertia < least * (1 - enough):
            failures = 0
        else:
            failures += 1 + (job.inertia == INFINITY)
            depth = max(<int32_t>(0.7 * depth), min(depth, <int32_t>KEPT_SPLITS))
        if status == OK and job.inertia < least * (1 - ROUNDING):
            least = job.inertia
            _copy(job, best, job.centers)
        if job.inertia <= least * (1 + DETOUR / job.k):
            status = status or _rebase(job)
    return status


cdef Status _breath(Search* job, int32_t depth, bint daring) noexcept nogil:
    """Leave k centres and their inertia, which is infinite if the breath was given up."""
    cdef double cost = 0
    _split(job, depth, daring)
    cdef int32_t kept = min(job.count - job.k, <int32_t>KEPT_SPLITS) * daring
    cdef Status status = _settle(job, depth, AFTER_SPLITS)
    if status == OK:
        _weigh(job)
        status = merge_cheapest(
            job.data, job.centers, job.weights, job.count, job.k, job.parents, kept, &cost
        )
    job.count = job.k
    if status != OK or cost > HOPELESS * (job.base_inertia - job.inertia):
        job.inertia = INFINITY
        return status
    return _settle(job, depth, AFTER_MERGES)


cdef void _split(Search* job, int32_t depth, bint daring) noexcept nogil:
    cdef double share
    cdef int32_t j
    _copy(job, job.centers, job.base)
    for j in range(job.k):
        share = next_uniform(job.random) if daring else 1
        job.ranked[j] = Ranked(job.spreads[j].error * share, j)
    qsort(job.ranked, job.k, sizeof(Ranked), _worst_first)
    for j in range(depth):
        _split_cluster(job, job.ranked[j].id, daring and next_uniform(job.random) < EVEN_SPLITS)


cdef void _split_cluster(Search* job, int32_t parent, bint evenly) noexcept nogil:
    """Towards its farthest row, or `evenly`, along the line to any of its far rows."""
    cdef const Spread* spread = &job.spreads[parent]
    cdef int64_t pitch = job.data.pitch, best = <int64_t>(next_uniform(job.random) * FAR_ROWS), i
    for i in range(FAR_ROWS):
        if spread.row[best] < 0 or (not evenly and spread.distance[i] > spread.distance[best]):
            best = i
    if spread.row[best] < 0:
        return
    nudge_center(
        job.data,
        spread.row[best],
        job.base + parent * pitch,
        INFINITY if evenly else spread.error / spread.weight,
        job.centers + job.count * pitch,
    )
    job.parents[job.count - job.k] = parent
    job.count += 1


cdef Status _settle(Search* job, int32_t depth, Patience patience) noexcept nogil:
    cdef Options options = Options(
        k=job.count,
        d=job.data.rows.d,
        pitch=job.data.pitch,
        n_init=1,
        max_iter=patience.iterations,
        tol=0,
        closely=False,
        report=_stop_when_calm,
        context=job,
        report_inertia=False,
    )
    cdef Result run = Result(job.centers, job.sizes, 0, 0, 0, False, False)
    job.calm = patience.share * job.data.rows.n * sqrt(<double>depth / job.count)
    cdef Status status = fit_local(job.data, NULL, &options, job.random, job.labels, &run)
    # Setting up a run is worth a few iterations, and many where the centres are as large as X.
    job.work += run.n_iter + 3 + min(16.0 * job.data.rows.d / job.data.rows.n, 45.0)
    job.inertia = run.inertia
    return status


cdef Status _stop_when_calm(void* context, const Progress* progress, bint* stop) noexcept nogil:
    stop[0] = progress.n_moved <= (<Search*>context).calm
    return OK


cdef void _weigh(Search* job) noexcept nogil:
    cdef int32_t j
    if job.data.weights.data != NULL or job.data.blank != NULL:
        weigh_labels(job.data, job.labels, job.count, job.weights)
        return
    for j in range(job.count):
        job.weights[j] = job.sizes[j]


cdef Status _rebase(Search* job) noexcept nogil:
    cdef Status status = measure_spreads(job.data, job.centers, job.k, job.labels, job.spreads)
    cdef int32_t j
    _copy(job, job.base, job.centers)
    job.base_inertia = 0
    for j in range(job.k):
        job.base_inertia += job.spreads[j].error
    return status


cdef inline void _copy(const Search* job, double* to, const double* centers) noexcept nogil:
    memcpy(to, centers, job.k * job.data.pitch * sizeof(double))


cdef int _worst_first(const void* first, const void* second) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>first
    cdef const Ranked* b = <const Ranked*>second
    if a.error != b.error:
        return -1 if a.error > b.error else 1
    return a.id - b.id

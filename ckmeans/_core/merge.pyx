"""Merging the neighbouring clusters whose union adds least to the inertia. No row is read."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memmove

from .base cimport OK, Arena, new_arena, release, status_of, take, take_zeros
from .centers cimport round_center
from .distances cimport distance_between
from .nearby cimport nearest_centers
from .step cimport merge_mean


cdef enum:
    PARTNERS = 5  # nearest centres that each may merge with, itself included


cdef struct Merger:
    const Data* data
    double* centers
    double* weights
    int32_t k, kept
    const int32_t* parents
    int32_t merges
    int32_t* joined  # by centre: the one that it has gone into, or itself
    int32_t* changed  # and the number of merges when it last grew

    # Pair i is of centre i // each and a partner. Its cost is as it was after `priced` merges.
    int64_t each, pairs
    int32_t* partner
    double* costs
    int32_t* priced


cdef Status merge_cheapest(
    const Data* data,
    double* centers,
    double* weights,
    int32_t count,
    int32_t k,
    const int32_t* parents,
    int32_t kept,
    double* cost,
) noexcept nogil:
    """Reduce `count` centres to k, and add the rise in inertia to `cost`. Infinity is failure.

    For i below `kept`, centre k + i is not merged with parents[i].
    """
    cdef Arena arena = new_arena()
    cdef int64_t each = min(count, <int32_t>PARTNERS), left = 0, i
    cdef Merger job = Merger(
        data=data,
        centers=centers,
        weights=weights,
        k=k,
        kept=kept,
        parents=parents,
        merges=0,
        joined=<int32_t*>take(&arena, count, sizeof(int32_t)),
        changed=<int32_t*>take_zeros(&arena, count, sizeof(int32_t)),
        each=each,
        pairs=count * each,
        partner=<int32_t*>take(&arena, count * each, sizeof(int32_t)),
        costs=<double*>take(&arena, count * each, sizeof(double)),
        priced=<int32_t*>take_zeros(&arena, count * each, sizeof(int32_t)),
    )
    cdef Status status = status_of(&arena) or nearest_centers(
        data, centers, count, <int32_t>each, job.partner, job.costs
    )
    if status == OK:
        for i in range(job.pairs):
            job.joined[i // each] = <int32_t>(i // each)
            job.costs[i] = _cost(&job, i // each, job.partner[i], job.costs[i])
        while job.merges < count - k and cost[0] < INFINITY:
            cost[0] += _try_cheapest(&job)
        for i in range(count):
            if job.joined[i] == i:
                memmove(_center(&job, left), _center(&job, i), data.pitch * sizeof(double))
                left += 1
    release(&arena)
    return status


cdef double _try_cheapest(Merger* job) noexcept nogil:
    """Merge the pair that seems cheapest and return its cost, or else bring that up to date."""
    cdef int64_t d = job.data.rows.d, best = 0, i
    for i in range(job.pairs):
        best = i if job.costs[i] < job.costs[best] else best
    if job.costs[best] == INFINITY:
        return INFINITY
    cdef int32_t a = _root(job, best // job.each), b = _root(job, job.partner[best])
    a, b = min(a, b), max(a, b)
    if a == b or _is_kept(job, a, b):
        job.costs[best] = INFINITY
        return 0
    if max(job.changed[a], job.changed[b]) > job.priced[best]:
        job.priced[best], job.costs[best] = job.merges, _cost(
            job, a, b, distance_between(&job.data.kernels, _center(job, a), _center(job, b), d)
        )
        return 0
    if job.weights[b] > 0:
        merge_mean(_center(job, a), &job.weights[a], _center(job, b), job.weights[b], d)
    job.merges += 1
    job.joined[b], job.changed[a] = a, job.merges
    # Opposite directions have no mean.
    return job.costs[best] if round_center(job.data, _center(job, a)) else INFINITY


cdef inline double _cost(const Merger* job, int64_t i, int64_t j, double square) noexcept nogil:
    """Ward's, with the same bits either way round."""
    cdef double a = job.weights[min(i, j)], b = job.weights[max(i, j)]
    return INFINITY if i == j else square * (a / (a + b) * b) if a > 0 else 0


cdef bint _is_kept(const Merger* job, int32_t a, int32_t b) noexcept nogil:
    cdef int32_t i, parent, child
    for i in range(job.kept):
        parent, child = _root(job, job.parents[i]), _root(job, job.k + i)
        if min(parent, child) == a and max(parent, child) == b:
            return True
    return False


cdef inline int32_t _root(const Merger* job, int64_t j) noexcept nogil:
    while job.joined[j] != j:
        j = job.joined[j]
    return <int32_t>j


cdef inline double* _center(const Merger* job, int64_t j) noexcept nogil:
    return job.centers + j * job.data.pitch

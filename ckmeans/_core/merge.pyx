"""Merging the clusters whose union adds least to the inertia (Ward, 1963). No row is read."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memmove, memset

from .base cimport OK, Arena, new_arena, release, status_of, take
from .centers cimport round_center
from .nearby cimport nearest_centers
from .step cimport merge_mean


cdef enum:
    PARTNERS = 5  # nearest centres that each may merge with, itself included


cdef enum Fate:
    UNTOUCHED
    GROWN
    GONE


cdef struct Merger:
    const Data* data
    double* centers
    double* weights
    int32_t count, k
    int32_t* shunned  # the centre that each may not be merged with, or -1
    int32_t* partners
    double* squares
    Ranked* pairs
    uint8_t* fate
    int32_t* place  # of each centre once the gaps are closed, or -1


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
    """Reduce `count` centres to k, and add the rise in inertia to `cost`.

    For i below `kept`, centre k + i is not merged with parents[i].
    """
    cdef Arena arena = new_arena()
    cdef Merger job = Merger(
        data=data,
        centers=centers,
        weights=weights,
        count=count,
        k=k,
        shunned=<int32_t*>take(&arena, count, sizeof(int32_t)),
        partners=<int32_t*>take(&arena, <int64_t>count * PARTNERS, sizeof(int32_t)),
        squares=<double*>take(&arena, <int64_t>count * PARTNERS, sizeof(double)),
        pairs=<Ranked*>take(&arena, count, sizeof(Ranked)),
        fate=<uint8_t*>take(&arena, count, 1),
        place=<int32_t*>take(&arena, count, sizeof(int32_t)),
    )
    cdef Status status = status_of(&arena)
    cdef int32_t j
    for j in range(count if status == OK else 0):
        job.shunned[j] = parents[j - k] if k <= j < k + kept else -1
    while status == OK and job.count > k and cost[0] < INFINITY:
        status = _rank_pairs(&job)
        if status == OK:
            cost[0] += _merge_pairs(&job)
            _close_gaps(&job)
    release(&arena)
    return status


cdef Status _rank_pairs(Merger* job) noexcept nogil:
    cdef int32_t each = min(job.count, <int32_t>PARTNERS), j, other
    cdef Status status = nearest_centers(
        job.data, job.centers, job.count, each, job.partners, job.squares
    )
    cdef double a, b, cost
    cdef int64_t i
    if status != OK:
        return status
    for j in range(job.count):
        job.pairs[j] = Ranked(INFINITY, j, -1)
        for i in range(<int64_t>j * each, <int64_t>(j + 1) * each):
            other = job.partners[i]
            if other == j or job.shunned[j] == other or job.shunned[other] == j:
                continue
            a, b = job.weights[min(j, other)], job.weights[max(j, other)]  # the same both ways
            cost = job.squares[i] * (a / (a + b) * b) if a > 0 else 0
            if cost < job.pairs[j].key or job.pairs[j].partner < 0:
                job.pairs[j] = Ranked(cost, j, other)
    qsort(job.pairs, job.count, sizeof(Ranked), by_key)
    return OK


cdef double _merge_pairs(Merger* job) noexcept nogil:
    """Merge pairs that share no cluster, the cheapest first, and return their cost.

    A centre whose partner is taken may have another that is nearly as cheap. So the pairs are
    ranked anew before any that costs twice as much is merged.
    """
    cdef int64_t pitch = job.data.pitch, left = job.count, i, j, other
    cdef double cost = 0, limit = INFINITY
    cdef double* center
    memset(job.fate, UNTOUCHED, job.count)
    for i in range(job.count):
        j, other = job.pairs[i].id, job.pairs[i].partner
        if left == job.k or other < 0 or job.pairs[i].key > limit:
            break
        if job.fate[j] or job.fate[other]:
            limit = limit if job.fate[j] else min(limit, 2 * job.pairs[i].key)
            continue
        center = job.centers + j * pitch
        if job.weights[other] > 0:
            merge_mean(
                center,
                &job.weights[j],
                job.centers + other * pitch,
                job.weights[other],
                job.data.rows.d,
            )
        # Opposite directions have no mean.
        cost += job.pairs[i].key if round_center(job.data, center) else INFINITY
        job.fate[j], job.fate[other], left = GROWN, GONE, left - 1
    return cost if left < job.count else INFINITY


cdef void _close_gaps(Merger* job) noexcept nogil:
    cdef int64_t pitch = job.data.pitch
    cdef int32_t left = 0, j
    for j in range(job.count):
        job.place[j] = -1 if job.fate[j] == GONE else left
        if job.fate[j] != GONE:
            memmove(job.centers + left * pitch, job.centers + j * pitch, pitch * sizeof(double))
            job.weights[left] = job.weights[j]
            job.shunned[left] = job.place[job.shunned[j]] if job.shunned[j] >= 0 else -1
            left += 1
    job.count = left

"""k-means++ on a weighted sample, for a pass or two over X instead of many.

Rough centres come from a sample drawn by weight. The real sample is then drawn by each
row's sensitivity (Bachem, Lucic and Krause, Practical coreset constructions, 2017): half
by its distance from those centres, so that a group they missed is seen however small it
is, and half equally among their clusters, so that a small one they found is kept.

A very distant group can take all of the first half and hide a nearer one. The new centres
then look far better than the rough ones, and become the rough ones of another round.
"""

from .assign cimport assign
from .base cimport ALL_BLANK, OK, new_arena, release, status_of, take
from .data cimport subset_of, weigh_labels
from .sample cimport copy_subset, room_to_copy
from .seeding cimport PLUSPLUS, choose_rows
from .step cimport weigh_distances
from .urn cimport Urn, draw_sorted, fill_urn, is_empty, open_urn, weigh_urn

# Keeps the masses finite where a row or a cluster has next to no weight.
cdef double TINY = 1e-200


cdef enum:
    MAX_ROUNDS = 16  # each after the first at least halves the estimated potential


cdef inline int64_t _sample_size(int32_t k) noexcept nogil:
    """Large enough to leave the mean inertia within 1% (benchmarks/seeding.py)."""
    return 4096 + 40 * <int64_t>k


cdef bint worth_sampling(int64_t n, int32_t k) noexcept nogil:
    return k > 1 and n >= 2 * _sample_size(k)


cdef struct Coreset:
    Urn urn  # over all rows
    Data sample
    int64_t size
    int64_t* rows
    double* weights
    void* copy
    int32_t k
    double* shares
    int32_t* labels
    double potential  # of the centres that the sample was drawn by


cdef Status seed_from_sample(
    Data* data, Random* random, Seeding seeding, int32_t k, int32_t* labels, double* centers
) noexcept nogil:
    """`labels` is room for n of them."""
    cdef Arena arena = new_arena()
    cdef int64_t* chosen = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef int rounds = 0
    cdef double after = 0
    cdef Coreset job
    cdef Status status = (
        _open(&job, data, k, _sample_size(k), labels, &arena, &arena)
        or fill_urn(&job.urn, 1)
        or _draw_sample(&job, random, NULL)
        or choose_rows(&job.sample, random, Seeding(PLUSPLUS, 1, 0, 0), 0, k, chosen, centers)
    )
    seeding.trials *= 2  # They are cheap here, and make up for the noise in their gains.
    while status == OK and rounds < MAX_ROUNDS and (rounds == 0 or after <= job.potential / 2):
        status = _draw_by_sensitivity(&job, random, centers)
        if status != OK or job.potential == 0:
            break
        status = (
            choose_rows(&job.sample, random, seeding, 0, k, chosen, centers)
            or assign(&job.sample, centers, k, 1, labels, job.urn.mass)
            or weigh_distances(&job.sample, job.urn.mass, &after)
        )
        rounds += 1
    release(&arena)
    return status


cdef Status draw_coreset(
    Data* data,
    Random* random,
    const double* centers,
    int32_t k,
    int32_t* labels,
    int64_t size,
    Data* sample,
    Arena* arena,
) noexcept nogil:
    """Draw a weighted sample, which lasts as long as the arena, unless the inertia is 0."""
    cdef Arena briefly = new_arena()
    cdef Coreset job
    cdef Status status = _open(
        &job, data, k, size, labels, arena, &briefly
    ) or _draw_by_sensitivity(&job, random, centers)
    if status == OK and job.potential > 0:
        sample[0] = job.sample
    release(&briefly)
    return status


cdef Status _open(
    Coreset* job, Data* data, int32_t k, int64_t size, int32_t* labels, Arena* kept, Arena* briefly
) noexcept nogil:
    job.k, job.size, job.labels = k, size, labels
    job.rows = <int64_t*>take(kept, size, sizeof(int64_t))
    job.weights = <double*>take(kept, size, sizeof(double))
    job.copy = room_to_copy(data, size, kept)
    job.shares = <double*>take(briefly, k, sizeof(double))
    return status_of(kept) or open_urn(&job.urn, data, briefly)


cdef Status _draw_by_sensitivity(
    Coreset* job, Random* random, const double* centers
) noexcept nogil:
    cdef Urn* urn = &job.urn
    cdef int64_t i
    cdef Status status = assign(urn.data, centers, job.k, 1, job.labels, urn.mass) or weigh_urn(urn)
    job.potential = urn.tree[1]
    if status != OK or is_empty(urn):
        return status
    _to_sensitivities(urn, job.labels, job.k, job.shares)
    status = _draw_sample(job, random, job.weights)
    for i in range(job.size if status == OK else 0):
        job.weights[i] = urn.tree[1] / (job.size * urn.mass[job.rows[i]])
    return status


cdef void _to_sensitivities(
    Urn* urn, const int32_t* labels, int32_t k, double* shares
) noexcept nogil:
    """Turn the masses from squared distances into sensitivities per unit weight."""
    cdef int64_t n = urn.data.rows.n, row, r
    cdef double total = urn.tree[1]
    weigh_labels(urn.data, labels, k, shares)
    for r in range(k):
        shares[r] = 1 / (k * shares[r] + TINY)
    for row in range(n):
        urn.mass[row] = min(urn.mass[row] / total, 1 / TINY) + shares[labels[row]]


cdef Status _draw_sample(Coreset* job, Random* random, const double* weights) noexcept nogil:
    cdef Urn* urn = &job.urn
    cdef Status status = weigh_urn(urn) or (ALL_BLANK if is_empty(urn) else OK)
    if status != OK:
        return status
    draw_sorted(urn, random, job.rows, job.size)
    job.sample = subset_of(urn.data, job.rows, job.size, weights)
    return copy_subset(&job.sample, job.copy)

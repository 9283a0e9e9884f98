"""The stages of a k-medoids fit, each of which is FasterPAM on some clients and candidates.

De Mathelin and others, OneBatchPAM, 2025, let every row be a candidate, but only a small sample be
clients. Medoids chosen so are fitted to that sample's noise. So here the small sample only
nominates: after a search within it, every row is priced against it once, and a second search, of
the best rows against a large sample, decides.

The full search ends with every row in both roles. The same stages then save it most of its passes.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport bsearch
from libc.string cimport memcpy

from .base cimport (
    OK,
    Arena,
    ascending,
    ceil_div,
    clamp,
    new_arena,
    release,
    status_of,
    take,
)
from .data cimport Data, tile_weights, weigh_labels
from .isa cimport TILE, Client
from .offers cimport Market, Offer, list_candidates, make_offers, open_market
from .pam cimport faster_pam, rank_clients
from .random cimport Random, new_random
from .seeding cimport PLUSPLUS, Seeding, choose_rows
from .space cimport Clients, label_rows, place
from .urn cimport Urn, draw_distinct, draw_sorted, open_urn, weigh_urn


# These fix the result. benchmarks/variants.py measures the loss and the time that they give.
cdef enum:
    ROWS_PER_TRIAL = 3  # with fewer in a cluster, k-means++ would take longer than the search
    SMALL_BASE = 512  # draws for the small sample,
    SMALL_EACH = 24  # and further ones for each cluster
    WORTHWHILE = 4  # with fewer rows than this many small samples, the stages save nothing
    LARGE_TIMES = 16  # the large sample, in small ones,
    LARGE_LEAST = 1 << 15  # within these limits; a client takes 48 bytes
    LARGE_MOST = 1 << 18
    NOMINEES_EACH = 16  # for each medoid,
    NOMINEES_LEAST = 256  # and in all

# A sampled search ends when a pass saves less than this, which is about the samples' own error.
cdef double SAMPLED_TOL = 1e-3


cdef struct Fit:
    Market market
    Random random
    Arena arena
    int64_t* shortlist
    int64_t listed


cdef Status fit_medoids(Space* space, Plan* plan) noexcept nogil:
    """Leave the result in `space.medoids`."""
    cdef int64_t n = space.data.rows.n, small = SMALL_BASE + SMALL_EACH * <int64_t>space.k
    cdef int64_t large = max(clamp(LARGE_TIMES * small, LARGE_LEAST, LARGE_MOST), 2 * small)
    cdef Fit job
    job.random, job.arena = new_random(plan.seed), new_arena()
    plan.sampled &= n > WORTHWHILE * small
    plan.passes.tol = SAMPLED_TOL if plan.sampled else 0
    # Fitting a sample first would throw a good start away.
    cdef bint staged = plan.sampled or (n > WORTHWHILE * small and plan.start != GIVEN)
    cdef Status status = _start(space, plan, &job.random)
    status = status or open_market(&job.market, space, &job.arena)
    if staged:
        status = status or _sample_clients(&job, small) or faster_pam(
            &job.market, job.market.clients.rows, job.market.clients.count, &plan.passes
        )
        status = status or _nominate(&job)
        status = status or (_sample_clients(&job, large) if 2 * large < n else _all_clients(&job))
        status = status or faster_pam(&job.market, job.shortlist, job.listed, &plan.passes)
    if not plan.sampled:
        status = status or _all_clients(&job) or list_candidates(&job.market, &job.arena)
        status = status or faster_pam(&job.market, NULL, n, &plan.passes)
    space.triangle, space.desks = NULL, NULL
    release(&job.arena)
    return status


cdef Status _start(Space* space, const Plan* plan, Random* random) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef int64_t trials = clamp(space.data.rows.n // space.k // ROWS_PER_TRIAL, 1, plan.trials)
    cdef Seeding seeding = Seeding(PLUSPLUS, trials, 0, 0)
    cdef Status status = OK
    cdef Urn urn
    cdef int32_t j
    if plan.start == SPREAD:
        status = choose_rows(space.data, random, seeding, 0, space.k, space.medoids, space.centers)
    elif plan.start == DRAWN:
        status = open_urn(&urn, space.data, &arena) or draw_distinct(
            &urn, random, space.medoids, 0, space.k
        )
    for j in range(space.k if status == OK else 0):
        place(space, j, space.medoids[j])
    release(&arena)
    return status


cdef Clients* _open_clients(Fit* job, int64_t most) noexcept nogil:
    job.market.clients = Clients(
        count=0,
        rows=<int64_t*>take(&job.arena, most, sizeof(int64_t)),
        each=<Client*>take(&job.arena, most, sizeof(Client)),
    )
    return &job.market.clients


cdef Status _all_clients(Fit* job) noexcept nogil:
    cdef const Data* data = job.market.space.data
    cdef Clients* clients = _open_clients(job, data.rows.n)
    cdef double[TILE] weights
    cdef int64_t tile, r
    for tile in range(ceil_div(0 if job.arena.failed else data.rows.n, TILE)):
        for r in range(tile_weights(data, tile, weights)):
            clients.rows[clients.count] = tile * TILE + r
            clients.each[clients.count].weight = weights[r]
            clients.count += weights[r] > 0
    return status_of(&job.arena)


cdef Status _sample_clients(Fit* job, int64_t size) noexcept nogil:
    """Draw with replacement, and weigh each row so that the sample's loss estimates that of X."""
    cdef Clients* clients = _open_clients(job, size)
    cdef Arena arena = new_arena()
    cdef int64_t i, row
    cdef Urn urn
    cdef Status status = status_of(&job.arena) or open_urn(&urn, job.market.space.data, &arena)
    status = status or _weigh_by_influence(job.market.space, &urn, &arena)
    if status == OK:
        draw_sorted(&urn, &job.random, clients.rows, size)
        for i in range(size):
            row = clients.rows[i]
            if i == 0 or row != clients.rows[clients.count - 1]:
                clients.rows[clients.count], clients.each[clients.count].weight = row, 0
                clients.count += 1
            clients.each[clients.count - 1].weight += urn.tree[1] / (size * urn.mass[row])
    release(&arena)
    return status


cdef Status _weigh_by_influence(const Space* space, Urn* urn, Arena* arena) noexcept nogil:
    """Give half of the draws to rows by their loss, and half to all clusters alike.

    A uniform sample would miss a few distant rows, whether or not they have a medoid yet.
    """
    cdef int64_t n = space.data.rows.n, row, r
    cdef int32_t* labels = <int32_t*>take(arena, n, sizeof(int32_t))
    cdef double* totals = <double*>take(arena, space.k, sizeof(double))
    cdef double loss = 0
    cdef Status status = status_of(arena) or label_rows(space, labels, urn.mass, &loss)
    if status != OK:
        return status
    weigh_labels(space.data, labels, space.k, totals)
    for r in range(space.k):
        totals[r] = 1 / max(space.k * totals[r], 1e-300)
    for row in range(n):  # The cap is for rows of next to no weight.
        urn.mass[row] = min(urn.mass[row] / (loss or 1), 1e300) + totals[labels[row]]
    return weigh_urn(urn)


cdef Status _nominate(Fit* job) noexcept nogil:
    """List the clients, and for each medoid, the other rows that would best replace it.

    Clients do not compete, since their distance of 0 to themselves flatters them.
    """
    cdef Market* market = &job.market
    cdef Clients clients = market.clients
    cdef int64_t n = market.space.data.rows.n, k = market.space.k, start = 0, i
    cdef int64_t each = max(<int64_t>NOMINEES_EACH, NOMINEES_LEAST // k)
    cdef Offer* best = <Offer*>take(&job.arena, k * each, sizeof(Offer))
    job.shortlist = <int64_t*>take(&job.arena, k * each + clients.count, sizeof(int64_t))
    cdef Status status = status_of(&job.arena) or rank_clients(market)
    if status != OK:
        return status
    for i in range(k * each):
        best[i] = Offer(-1, INFINITY, 0)
    while status == OK and start < n:
        status = make_offers(market, NULL, start, min(start + market.most, n))
        for i in range(market.count if status == OK else 0):
            _insert(market.offers[i], &clients, best + market.offers[i].medoid * each, each)
        start += market.most
    job.listed = 0
    for i in range(k * each):  # The best for every medoid come first.
        job.shortlist[job.listed] = best[i % k * each + i // k].row
        job.listed += job.shortlist[job.listed] >= 0
    memcpy(job.shortlist + job.listed, clients.rows, clients.count * sizeof(int64_t))
    job.listed += clients.count
    return status


cdef inline void _insert(
    Offer offer, const Clients* clients, Offer* ranking, int64_t size
) noexcept nogil:
    cdef int64_t i = size - 1
    if not offer.change < ranking[i].change:
        return
    if bsearch(&offer.row, clients.rows, clients.count, sizeof(int64_t), ascending) != NULL:
        return
    while i > 0 and offer.change < ranking[i - 1].change:
        ranking[i] = ranking[i - 1]
        i -= 1
    ranking[i] = offer

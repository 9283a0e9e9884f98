"""FasterPAM: Schubert and Rousseeuw, Fast and eager k-medoids clustering, 2021.

Candidates are taken in turn, round and round, and a swap is made as soon as it lowers the loss.
Here they are priced in batches, which grow while nothing is found. A price is an estimate, and is
out of date after a swap, so each swap is first checked by distances that never change: those
that are kept, and otherwise the definition's.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from .base cimport NOT_FINITE, OK, Arena, ceil_div, clamp, new_arena, release, status_of, take
from .isa cimport PANEL, TILE, Client
from .offers cimport Offer, divide_clients, make_offers
from .space cimport Clients, Space, find_nearest_two, measure, measure_cost, meet, place
from .team cimport Task, parallel_for
from .tuning cimport MAX_TASK_NS
from .vicinity cimport Vicinity, is_covered, meet_listed

# A swap must save this share of the loss. That is more than rounding can feign, so the loss truly
# falls, and the search cannot cycle among equals.
cdef double LEAST_GAIN = 2.0 ** -40

cdef enum:
    FIRST_BATCH = 2 * PANEL  # (fixes the order of swaps)


cdef struct Search:
    Market* market
    double loss
    double* column  # each client's distance to the candidate in slot k
    double* removal  # for each medoid, the further loss if that candidate replaces it
    uint8_t* tried  # for each medoid, in this batch
    int32_t replaced  # the medoid that has just changed, or -1 for all
    int64_t block  # clients in a task


cdef Status faster_pam(
    Market* market, const int64_t* listed, int64_t count, Passes* passes
) noexcept nogil:
    """Improve the medoids with `count` listed candidates, or if that is NULL, with rows of X."""
    cdef Arena arena = new_arena()
    cdef Search job = Search(
        market=market,
        loss=0,
        column=<double*>take(&arena, market.clients.count, sizeof(double)),
        removal=<double*>take(&arena, market.space.k, sizeof(double)),
        tried=<uint8_t*>take(&arena, market.space.k, 1),
        replaced=-1,
        block=0,
    )
    cdef Status status = status_of(&arena) or _rank(&job)
    cdef int64_t size = FIRST_BATCH, position = 0, span
    cdef int64_t quiet = 0  # candidates since the last swap
    cdef bint swapped = False
    cdef double before = job.loss  # this pass
    passes.begun, passes.converged = 1, True
    while status == OK and quiet < count and job.loss > 0:
        if position == count:
            if before - job.loss < passes.tol * job.loss:
                break
            if passes.begun == passes.most:
                passes.converged = False
                break
            position, before, passes.begun = 0, job.loss, passes.begun + 1
        span = min(size, count - position, count - quiet)
        status = make_offers(market, listed, position, position + span)
        status = status or _take_offers(&job, &swapped)
        position, quiet = position + span, 0 if swapped else quiet + span
        size = clamp(size / 2 if swapped else 2 * size, FIRST_BATCH, market.most)
    release(&arena)
    return status


cdef Status rank_clients(Market* market) noexcept nogil:
    """Find each client's two nearest medoids."""
    cdef Search job = Search(market, 0, NULL, NULL, NULL, -1, 0)
    return _rank(&job)


cdef Status _rank(Search* job) noexcept nogil:
    cdef const Space* space = job.market.space
    cdef Status status = _update(job, space.k * measure_cost(space))
    if status == OK:
        divide_clients(job.market, job.loss)
    return status


cdef Status _take_offers(Search* job, bint* swapped) noexcept nogil:
    """Try the best offer for each medoid, in the order of their gains."""
    cdef Market* market = job.market
    cdef Offer* offers = market.offers
    cdef Status status = OK
    cdef int64_t count = 0, i
    for i in range(market.count):
        offers[count] = offers[i]
        count += offers[i].change < -LEAST_GAIN * job.loss
    qsort(offers, count, sizeof(Offer), _by_change)
    memset(job.tried, False, market.space.k)
    swapped[0] = False
    for i in range(count):
        if status == OK and not job.tried[offers[i].medoid]:
            job.tried[offers[i].medoid] = True
            status = _try_swap(job, offers[i].row, swapped)
    if status == OK and swapped[0]:
        divide_clients(market, job.loss)
    return status


cdef int _by_change(const void* first, const void* second) noexcept nogil:
    cdef const Offer* a = <Offer*>first
    cdef const Offer* b = <Offer*>second
    return (a.change > b.change) - (a.change < b.change) or (a.row > b.row) - (a.row < b.row)


cdef Status _try_swap(Search* job, int64_t row, bint* swapped) noexcept nogil:
    cdef Space* space = job.market.space
    cdef Vicinity* near = &job.market.near
    cdef double cost = 2 + measure_cost(space) * job.market.far.count / job.market.clients.count
    cdef uint32_t i
    place(space, space.k, row)
    cdef Status status = _for_clients(job, _measure_column, cost)
    if near.length:
        for i in range(near.starts[row], near.starts[row + 1]):
            job.column[near.entries[i] // near.length] = near.distance[near.entries[i]]
    if status != OK or not _best_change(job) < -LEAST_GAIN * job.loss:
        return status
    if near.length:
        near.slot[space.medoids[job.replaced]], near.slot[row] = -1, job.replaced
    place(space, job.replaced, row)
    swapped[0] = True
    return _update(job, 2 * cost)  # About 2 in k clients meet every medoid.


cdef double _best_change(Search* job) noexcept nogil:
    """What `tally_swaps` sums, for the one column. This also chooses the medoid to replace."""
    cdef const Client* client
    cdef double shared = 0, excess
    cdef int64_t i
    cdef int32_t j
    memset(job.removal, 0, job.market.space.k * sizeof(double))
    for i in range(job.market.clients.count):
        client = &job.market.clients.each[i]
        excess = min(job.column[i], client.second) - client.first
        shared += client.weight * min(excess, 0.0)
        job.removal[client.label] += client.weight * max(excess, 0.0)
    job.replaced = 0
    for j in range(job.market.space.k):
        if job.removal[j] < job.removal[job.replaced]:
            job.replaced = j
    return shared + job.removal[job.replaced]


cdef Status _update(Search* job, double cost) noexcept nogil:
    """Bring the clients and the loss up to date, at about this cost for each."""
    cdef const Client* clients = job.market.clients.each
    cdef Status status = _for_clients(job, _update_block, cost)
    cdef int64_t i
    cdef double loss = 0
    for i in range(job.market.clients.count if status == OK else 0):
        loss += clients[i].weight * clients[i].first
    job.loss = loss
    return status


cdef Status _for_clients(Search* job, Task task, double cost) noexcept nogil:
    cdef int64_t count = job.market.clients.count
    job.block = TILE * clamp(MAX_TASK_NS / (TILE * cost), 1, 8)
    return parallel_for(
        job.market.space.data.team, task, job, ceil_div(count, job.block), count * cost
    )


cdef Status _measure_column(void* context, int64_t block, int thread) noexcept nogil:
    """Leave out the clients to which the candidate matters only if it is listed."""
    cdef const Search* job = <Search*>context
    cdef const Space* space = job.market.space
    cdef Clients clients = job.market.clients
    cdef Vicinity near = job.market.near
    cdef int64_t i = block * job.block, stop = min(i + job.block, clients.count)
    cdef int64_t[TILE] places, rows
    cdef double[TILE * PANEL] found
    cdef int count, r
    while i < stop:
        count = 0
        while i < stop and count < TILE:
            job.column[i] = INFINITY
            if not is_covered(&near, i, &clients.each[i]):
                places[count], rows[count] = i, clients.rows[i]
                count += 1
            i += 1
        if count:
            measure(space, thread, rows, count, space.k, 1, found)
        for r in range(count):
            job.column[places[r]] = found[r * PANEL]
    return OK


cdef Status _update_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef const Search* job = <Search*>context
    cdef Client* clients = job.market.clients.each
    cdef int64_t stop = min((block + 1) * job.block, job.market.clients.count), i
    cdef int64_t[TILE] places, rows
    cdef Client[TILE] found
    cdef int count = 0, r
    for i in range(block * job.block, stop):
        if job.replaced < 0 or not _adjust(&clients[i], job.replaced, job.column[i]):
            clients[i] = Client(clients[i].weight, INFINITY, INFINITY, -1, -1)
            if job.market.near.length:
                meet_listed(&job.market.near, i, &clients[i])
            places[count], rows[count] = i, job.market.clients.rows[i]
            count += clients[i].second == INFINITY
        if count == TILE or (count and i == stop - 1):
            if not find_nearest_two(job.market.space, thread, rows, count, found):
                return NOT_FINITE
            for r in range(count):
                _complete(&clients[places[r]], &found[r])
            count = 0
    return OK


cdef inline void _complete(Client* client, const Client* nearest) noexcept nogil:
    """Meet the nearest two medoids, but not again one that was listed."""
    cdef int32_t listed = client.label
    if nearest.label != listed:
        meet(client, nearest.label, nearest.first)
    if nearest.runner_up != listed:
        meet(client, nearest.runner_up, nearest.second)


cdef inline bint _adjust(Client* client, int32_t medoid, double distance) noexcept nogil:
    """Take in a medoid's new distance. Return False if the third nearest would be needed."""
    if medoid != client.label and medoid != client.runner_up:
        meet(client, medoid, distance)
        return True
    if distance > client.second:
        return False
    if medoid == client.label:
        client.first = distance
    else:
        client.second = distance
        meet(client, medoid, distance)
    return True

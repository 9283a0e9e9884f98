"""The best swap for each of a batch of candidates, in one pass over the clients.

Schubert and Rousseeuw, Fast and eager k-medoids clustering, 2021: one distance per client tells
what a candidate would change in the place of each of the k medoids. A task owns its candidates'
sums and meets the clients in order, so threads have no effect on any bit.

A client with a list is first taken to gain nothing from any candidate. Its entries then amend that.
"""

from libc.stdint cimport uint32_t
from libc.string cimport memset

from .base cimport OK, ceil_div, clamp, new_arena, release, status_of, take
from .data cimport Data, fetch_weights
from .isa cimport PANEL, TILE, Client
from .pairwise cimport Pairwise, open_pairwise, pairwise_bytes
from .rows cimport is_sparse
from .space cimport (
    MANHATTAN,
    PRECOMPUTED,
    block_size,
    estimate_cost,
    estimate_panel,
    label_rows,
    open_block,
)
from .team cimport parallel_for
from .triangle cimport fill_triangle, triangle_size
from .tuning cimport MAX_TASK_NS, SCRATCH_BYTES, TRIANGLE_BYTES, TRIANGLE_VALUES
from .vicinity cimport Vicinity, find_vicinity, is_covered, vicinity_length


cdef enum:
    MOST_PANELS = 128  # in a batch (fixes the order of swaps)
    CHANGES = 1 << 20  # the sums of a batch, which then take 8 MiB (likewise)
    TASK_PANELS = 16  # loading a block of clients costs about half as much as one panel
    # Amending cancels. So what it takes back for a client may be at most this many times the loss.
    MOST_AMENDED = 16


cdef Status open_market(Market* market, Space* space, Arena* arena) noexcept nogil:
    cdef int64_t n = space.data.rows.n, size = triangle_size(min(n, TRIANGLE_BYTES))
    market.space, market.near.length = space, 0
    market.most = PANEL * clamp(CHANGES // PANEL // (space.k + 1LL), 2, MOST_PANELS)
    market.candidates = <int64_t*>take(arena, market.most, sizeof(int64_t))
    market.offers = <Offer*>take(arena, market.most, sizeof(Offer))
    market.changes = <double*>take(arena, market.most * (space.k + 1LL), sizeof(double))
    if space.metric == PRECOMPUTED:
        return status_of(arena)
    cdef bint cheap = space.data.rows.d < TRIANGLE_VALUES and not is_sparse(&space.data.rows)
    if cheap or size > TRIANGLE_BYTES // 8:
        space.desks = _open_desks(space, SCRATCH_BYTES - 8 * n * vicinity_length(space), arena)
        return status_of(arena)
    cdef Arena briefly = new_arena()
    cdef Pairwise* desks = _open_desks(space, SCRATCH_BYTES - 4 * size, &briefly)
    space.triangle = <double*>take(arena, size, sizeof(double))
    cdef Status status = status_of(arena) or fill_triangle(
        space.data, desks, space.triangle, &briefly
    )
    release(&briefly)
    return status


cdef Pairwise* _open_desks(Space* space, double room, Arena* arena) noexcept nogil:
    """Cut the team down to the desks that fit."""
    cdef Data* data = space.data
    cdef int thread
    room += 0.04 * data.rows.n * data.rows.row_bytes
    data.team.size = <int>clamp(room / pairwise_bytes(data), 1, data.team.size)
    cdef Pairwise* desks = <Pairwise*>take(arena, data.team.size, sizeof(Pairwise))
    for thread in range(0 if arena.failed else data.team.size):
        open_pairwise(&desks[thread], data, thread, arena)
        desks[thread].manhattan |= space.metric == MANHATTAN
    return desks


cdef Status list_candidates(Market* market, Arena* arena) noexcept nogil:
    """Make the lists, if they pay. Every row that has weight must be a client."""
    cdef int64_t n = market.space.data.rows.n
    cdef double loss = 0
    if vicinity_length(market.space) == 0:
        return OK
    cdef int32_t* labels = <int32_t*>take(arena, n, sizeof(int32_t))
    cdef double* distances = <double*>take(arena, n, sizeof(double))
    market.far.count = market.clients.count
    market.far.rows = <int64_t*>take(arena, n, sizeof(int64_t))
    market.far.each = <Client*>take(arena, n, sizeof(Client))
    market.by_list = <uint8_t*>take(arena, n, 1)
    market.removal = <double*>take(arena, market.space.k, sizeof(double))
    cdef Status status = status_of(arena) or label_rows(market.space, labels, distances, &loss)
    if status != OK or loss == 0:  # There will be no pass.
        return status
    return find_vicinity(&market.near, market.space, &market.clients, arena)


cdef void divide_clients(Market* market, double loss) noexcept nogil:
    """Decide whose lists will do, now that the medoids have changed."""
    cdef const Client* client
    cdef double stake
    cdef int64_t i
    if market.near.length == 0:
        market.far = market.clients
        return
    market.far.count = 0
    memset(market.removal, 0, market.space.k * sizeof(double))
    for i in range(market.clients.count):
        client = &market.clients.each[i]
        stake = client.weight * (client.second - client.first)
        market.by_list[i] = is_covered(&market.near, i, client) and stake / MOST_AMENDED <= loss
        if market.by_list[i]:
            market.removal[client.label] += stake
        else:
            market.far.rows[market.far.count] = market.clients.rows[i]
            market.far.each[market.far.count] = client[0]
            market.far.count += 1


cdef Status make_offers(
    Market* market, const int64_t* listed, int64_t start, int64_t stop
) noexcept nogil:
    """Price listed[start:stop], or if that is NULL, those rows of X. Skip any without weight."""
    cdef Data* data = market.space.data
    cdef int64_t i, row
    cdef double weight
    market.count = 0
    for i in range(start, stop):
        row = i if listed == NULL else listed[i]
        fetch_weights(data, &row, 1, &weight)
        market.candidates[market.count] = row
        market.count += weight > 0
    cdef int64_t panels = ceil_div(market.count, PANEL), block = block_size(market.space)
    cdef double cost = PANEL * estimate_cost(market.space)  # of a client and a panel
    cdef double affordable = MAX_TASK_NS / (block * cost)  # blocks times panels, in one task
    market.panels_each = clamp(min(panels // (2 * data.team.size), affordable), 1, TASK_PANELS)
    cdef int64_t tasks = ceil_div(panels, market.panels_each)
    cdef int64_t slab = block * clamp(affordable / market.panels_each, 1, 1 << 20)
    cdef int64_t fixed = PANEL * (market.space.k + 4LL * market.near.length)
    cdef Status status = OK
    for i in range(max(ceil_div(market.far.count, slab), 1)):
        market.start, market.stop = i * slab, min((i + 1) * slab, market.far.count)
        status = status or parallel_for(
            data.team, _price, market, tasks, panels * (fixed + (market.stop - market.start) * cost)
        )
    return status


cdef Status _price(void* context, int64_t task, int thread) noexcept nogil:
    cdef Market* market = <Market*>context
    cdef const Space* space = market.space
    cdef int64_t first = task * market.panels_each, size = (space.k + 1LL) * PANEL
    cdef int64_t last = min(first + market.panels_each, ceil_div(market.count, PANEL))
    cdef int64_t top = market.start, count, panel
    for panel in range(first, last if top == 0 else first):
        _begin(market, panel, market.changes + panel * size)
    while top < market.stop:
        count = min(market.stop - top, block_size(space))
        open_block(space, thread, market.far.rows + top, count)
        for panel in range(first, last):
            _tally(market, thread, top, count, panel, market.changes + panel * size)
        top += count
    for panel in range(first, last if top == market.far.count else first):
        _choose(market, panel, market.changes + panel * size)
    return OK


cdef void _begin(const Market* market, int64_t panel, double* changes) noexcept nogil:
    """Start the sums with what `tally_swaps` would add for the clients that go by their lists."""
    cdef const Vicinity* near = &market.near
    cdef double* own = changes + PANEL
    cdef const Client* client
    cdef double distance, shared
    cdef int64_t i, j, row
    cdef uint32_t entry
    memset(changes, 0, (1 if near.length else market.space.k + 1LL) * PANEL * sizeof(double))
    if near.length == 0:
        return
    for j in range(market.space.k):
        shared = market.removal[j]
        for i in range(PANEL):
            own[j * PANEL + i] = shared
    for i in range(_width(market, panel)):
        row, shared = market.candidates[panel * PANEL + i], 0
        for j in range(near.starts[row], near.starts[row + 1]):
            entry = near.entries[j]
            if market.by_list[entry // near.length]:
                client = &market.clients.each[entry // near.length]
                distance = min(near.distance[entry], client.second)
                shared += client.weight * (min(distance, client.first) - client.first)
                distance = max(client.first, distance)
                own[client.label * PANEL + i] -= client.weight * (client.second - distance)
        changes[i] = shared


cdef void _tally(
    const Market* market, int thread, int64_t top, int64_t count, int64_t panel, double* changes
) noexcept nogil:
    cdef const int64_t* candidates = market.candidates + panel * PANEL
    cdef double[TILE * PANEL] room
    cdef const double* distances = estimate_panel(
        market.space, thread, market.far.rows + top, count, candidates, _width(market, panel), room
    )
    market.space.data.kernels.tally_swaps(distances, market.far.each + top, count, changes)


cdef void _choose(Market* market, int64_t panel, const double* changes) noexcept nogil:
    """Let each candidate replace the medoid that is missed least, the first among equals."""
    cdef double[PANEL] least, best
    cdef int i
    market.space.data.kernels.least_lines(changes + PANEL, market.space.k, least, best)
    for i in range(_width(market, panel)):
        market.offers[panel * PANEL + i] = Offer(
            market.candidates[panel * PANEL + i], changes[i] + least[i], <int32_t>best[i]
        )


cdef inline int _width(const Market* market, int64_t panel) noexcept nogil:
    return <int>min(market.count - panel * PANEL, <int64_t>PANEL)

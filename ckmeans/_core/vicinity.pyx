"""Each client's nearest candidates, listed once for all passes of a full k-medoids search.

A candidate matters to a client only if it is nearer than the client's second medoid, and about 2 in
k are. A list that fills up drops its farthest entries, and takes no more that are as far.

Blocks of clients meet in rounds, as in silhouette.pyx, so threads have no effect on any list.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .base cimport OK, ceil_div, status_of, take, take_zeros
from .isa cimport PANEL, TILE, first_rows, pop_row
from .pairwise cimport first_block, tasks_in_round
from .space cimport PRECOMPUTED, block_size, estimate_cost, estimate_panel, meet, open_block
from .team cimport parallel_for
from .triangle cimport triangle_size
from .tuning cimport KEPT_BYTES, VICINITY_BYTES, VICINITY_NS


# These fix the last bits of the distances in a search.
cdef enum:
    WANTED_CLUSTERS = 8  # a list has room for the rows of so many mean clusters,
    SPARE_ENTRIES = 16  # and for these
    LEAST_CLUSTERS = 2  # with less, most clients would have their second medoid out of reach
    PROBES = 9  # entries of a full list,
    PROBES_KEPT = 5  # and how many of them stay
    # A prime, to shuffle the rounds. Sorted rows would otherwise come ever nearer, and all enter.
    STRIDE = 1_000_003


cdef struct Round:
    Vicinity* near
    const Space* space
    const Clients* clients
    int64_t block, blocks, number


cdef int64_t vicinity_length(const Space* space) noexcept nogil:
    """The room in each list, or 0 if lists would not pay. It depends on X and k alone."""
    cdef int64_t n = space.data.rows.n, room = VICINITY_BYTES
    if space.triangle != NULL:
        room = min(room, KEPT_BYTES - 8 * triangle_size(n))
    cdef int64_t length = min(WANTED_CLUSTERS * n // space.k + SPARE_ENTRIES, room // 16 // n)
    if not max(LEAST_CLUSTERS * n // space.k, <int64_t>SPARE_ENTRIES) <= length < n:
        return 0
    return length if (length - SPARE_ENTRIES) * VICINITY_NS < n * estimate_cost(space) else 0


cdef Status find_vicinity(
    Vicinity* near, const Space* space, const Clients* clients, Arena* arena
) noexcept nogil:
    cdef int64_t n = space.data.rows.n, count = clients.count, block = block_size(space), i, tasks
    cdef Round job = Round(near, space, clients, block, ceil_div(count, block), 0)
    cdef double cost = block * block * estimate_cost(space)
    near.length = <uint32_t>vicinity_length(space)
    near.reach = <double*>take_zeros(arena, count + PANEL, sizeof(double))
    near.size = <int32_t*>take_zeros(arena, count, sizeof(int32_t))
    near.row = <int32_t*>take(arena, count * near.length, sizeof(int32_t))
    near.distance = <double*>take(arena, count * near.length, sizeof(double))
    near.entries = <uint32_t*>take(arena, count * near.length, sizeof(uint32_t))
    near.starts = <uint32_t*>take_zeros(arena, n + 1, sizeof(uint32_t))
    near.slot = <int32_t*>take(arena, n, sizeof(int32_t))
    if arena.failed:
        return status_of(arena)
    for i in range(count):
        near.reach[i] = INFINITY
    for i in range(n):
        near.slot[i] = -1
    for i in range(space.k):
        near.slot[space.medoids[i]] = <int32_t>i
    cdef Status status = OK
    for i in range(job.blocks):
        job.number = i * STRIDE % job.blocks
        tasks = tasks_in_round(job.number, job.blocks)
        status = status or parallel_for(space.data.team, _meet_blocks, &job, tasks, tasks * cost)
    _sort_by_row(near, count, n)
    return status


cdef void meet_listed(const Vicinity* near, int64_t i, Client* client) noexcept nogil:
    """Let client i meet the medoids in its list."""
    cdef int64_t entry
    for entry in range(i * near.length, i * near.length + near.size[i]):
        if near.slot[near.row[entry]] >= 0:
            meet(client, near.slot[near.row[entry]], near.distance[entry])


cdef Status _meet_blocks(void* context, int64_t task, int thread) noexcept nogil:
    cdef const Round* job = <Round*>context
    cdef int64_t i = first_block(job.number, task)
    cdef int64_t j = (job.number - i + job.blocks) % job.blocks
    cdef bint mutual = i != j and job.space.metric != PRECOMPUTED
    _list_square(job, thread, max(i, j) * job.block, min(i, j) * job.block, mutual)
    if i != j and not mutual:
        _list_square(job, thread, min(i, j) * job.block, max(i, j) * job.block, False)
    return OK


cdef void _list_square(
    const Round* job, int thread, int64_t top, int64_t left, bint mutual
) noexcept nogil:
    """Offer the block at `left` to the lists of that at `top`, and if `mutual`, the reverse."""
    cdef Vicinity* near = job.near
    cdef const int64_t* rows = job.clients.rows
    cdef int64_t count = min(job.block, job.clients.count - top), r
    cdef int64_t stop = min(left + job.block, job.clients.count)
    cdef double[TILE * PANEL] room
    cdef const double* line
    cdef uint64_t marks, across, down
    cdef int width, j
    open_block(job.space, thread, rows + top, count)
    while left < stop:
        width = <int>min(stop - left, <int64_t>PANEL)
        line = estimate_panel(job.space, thread, rows + top, count, rows + left, width, room)
        for r in range(top, top + count):
            marks = job.space.data.kernels.mark_below(line, near.reach[r], near.reach + left)
            across, down = marks & first_rows(width), marks >> PANEL & first_rows(width)
            while across:
                j = pop_row(&across)
                _append(near, r, rows[left + j], line[j])
            while mutual and down:
                j = pop_row(&down)
                _append(near, left + j, rows[r], line[j])
            line += PANEL
        left += PANEL


cdef inline void _append(Vicinity* near, int64_t i, int64_t row, double distance) noexcept nogil:
    cdef int64_t entry = i * near.length + near.size[i]
    near.row[entry], near.distance[entry] = <int32_t>row, distance
    near.size[i] += distance < near.reach[i]  # which may have fallen since the mark
    if near.size[i] == <int32_t>near.length:
        _shorten(near, i)


cdef void _shorten(Vicinity* near, int64_t i) noexcept nogil:
    cdef int32_t* rows = near.row + i * near.length
    cdef double* distances = near.distance + i * near.length
    cdef double[PROBES] ranked
    cdef int64_t size = 0, entry, a, b
    cdef double probe
    for a in range(PROBES):  # an insertion sort without branches
        probe = distances[a * near.length // PROBES]
        for b in range(a):
            ranked[b], probe = min(ranked[b], probe), max(probe, ranked[b])
        ranked[a] = probe
    cdef double reach = ranked[<int>PROBES_KEPT]
    for entry in range(near.length):
        probe = distances[entry]
        rows[size], distances[size] = rows[entry], probe
        size += probe < reach
    near.reach[i], near.size[i] = reach, <int32_t>size


cdef void _sort_by_row(Vicinity* near, int64_t count, int64_t n) noexcept nogil:
    cdef int64_t i, entry
    for i in range(count):
        for entry in range(i * near.length, i * near.length + near.size[i]):
            near.starts[near.row[entry]] += 1
    for i in range(n):
        near.starts[i + 1] += near.starts[i]
    for i in range(count):
        for entry in range(i * near.length, i * near.length + near.size[i]):
            near.starts[near.row[entry]] -= 1
            near.entries[near.starts[near.row[entry]]] = <uint32_t>entry

"""One pass that finds each row's nearest centre, or its nearest few."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .base cimport NOT_FINITE, OK, Arena, ceil_div, new_arena, release, status_of, take
from .copies cimport Copies, find_copies, open_copies
from .data cimport distance_cost, list_rows
from .distances cimport pair_distances
from .forms cimport Desk, new_desk, open_screen, pack_all
from .frame cimport new_frame
from .isa cimport MAX_LANES, TILE
from .nearest cimport Group, search, start_group
from .neighbors cimport order_centers, search_several, worth_screening
from .rows cimport is_sparse
from .team cimport parallel_for, task_size
from .tuning cimport LISTING_NS, STRIPE


cdef struct Assignment:
    Screen screen
    Copies copies
    int32_t* shuffled  # for more than one nearest
    int64_t block
    int32_t n_nearest
    int32_t* labels
    double* distances


cdef Status assign(
    Data* data,
    const double* centers,
    int32_t k,
    int32_t n_nearest,
    int32_t* labels,
    double* distances,
) noexcept nogil:
    """Write n x n_nearest labels and squared distances, the nearest first.

    If n_nearest is 1, `distances` may be NULL. So may `labels`: see `lower_distances`.
    """
    cdef Arena arena = new_arena()
    cdef Assignment job
    job.n_nearest, job.labels, job.distances = n_nearest, labels, distances
    cdef Status status = open_screen(&job.screen, data, centers, k, &arena)
    if status == OK and (n_nearest == 1 or worth_screening(k, n_nearest)):
        status = pack_all(&job.screen, k)
    status = status or _run(&job, &arena)
    release(&arena)
    return status


cdef Status assign_again(
    Data* data, const Screen* packed, int32_t n_nearest, int32_t* labels, double* distances
) noexcept nogil:
    """`assign` with a screen that was packed for rows of the same kind. It is only read."""
    cdef Arena arena = new_arena()
    cdef Assignment job
    job.n_nearest, job.labels, job.distances = n_nearest, labels, distances
    cdef Status status = _borrow(&job.screen, packed, data, &arena) or _run(&job, &arena)
    release(&arena)
    return status


cdef Status _borrow(Screen* screen, const Screen* packed, Data* data, Arena* arena) noexcept nogil:
    """Share the packed centres, and allocate all that threads write."""
    cdef int threads = data.team.size, thread
    screen[0] = packed[0]
    screen.data = data
    if is_sparse(&data.rows):  # Their rounding error depends on the longest of them.
        screen.frame.gamma = new_frame(data, arena).gamma
    screen.enabled &= data.has_tiles and screen.frame.gamma <= 0.125  # see kernels/screen.h
    if not screen.enabled:
        screen.row_cost = screen.k * distance_cost(data)
        return status_of(arena)
    if is_sparse(&data.rows):
        screen.lines.data, screen.lines.frame = data, &screen.frame
        screen.lines.products = <float*>take(
            arena, threads * (screen.lines.width + MAX_LANES), sizeof(float)
        )
    screen.desks = <Desk**>take(arena, threads, sizeof(Desk*))
    for thread in range(0 if arena.failed else threads):
        screen.desks[thread] = new_desk(screen, arena)
    return status_of(arena)


cdef Status _run(Assignment* job, Arena* arena) noexcept nogil:
    cdef Data* data = job.screen.data
    cdef int64_t n = data.rows.n
    cdef double cost = job.screen.row_cost
    job.screen.measures = job.distances != NULL
    if job.n_nearest == 1:
        open_copies(&job.copies, &job.screen, arena)
    else:
        job.shuffled = <int32_t*>take(arena, job.screen.k, sizeof(int32_t))
        cost += job.n_nearest * (distance_cost(data) + LISTING_NS)
    if arena.failed:
        return status_of(arena)
    if job.n_nearest == 1:
        find_copies(&job.copies, &job.screen)
    else:
        order_centers(&job.screen, job.shuffled)
    job.block = task_size(data.team, n, cost, TILE, STRIPE)
    return parallel_for(data.team, _assign_block, job, ceil_div(n, job.block), n * cost)


cdef Status lower_distances(
    Data* data, const double* centers, int32_t k, double* distances
) noexcept nogil:
    """Lower each row's entry to its squared distance from the nearest of these centres."""
    return assign(data, centers, k, 1, NULL, distances)


cdef Status _assign_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Assignment* job = <Assignment*>context
    cdef int64_t first = block * job.block
    cdef int64_t stop = min(first + job.block, job.screen.data.rows.n)
    cdef Status status = OK
    cdef int64_t[2 * TILE] rows
    cdef Group group
    while first < stop and status == OK:
        start_group(&group, rows, list_rows(first, stop, 2 * TILE, rows))
        if job.n_nearest == 1:
            status = _find_nearest(job, thread, &group)
        else:
            status = search_several(
                &job.screen,
                thread,
                &group,
                job.shuffled,
                job.n_nearest,
                job.labels + first * job.n_nearest,
                job.distances + first * job.n_nearest,
            )
        first += TILE
    return status


cdef Status _find_nearest(Assignment* job, int thread, Group* group) noexcept nogil:
    cdef const Screen* screen = &job.screen
    cdef int64_t first = group.row[0], r
    cdef bint sole = job.copies.count == 1 and (screen.measures or not screen.enabled)
    cdef Status status = OK
    if sole:
        status = _measure_first(screen, thread, group)
    else:
        status = search(screen, thread, group, job.copies.ids, job.copies.count)
    if status != OK:
        return status
    if screen.measures and screen.enabled and not sole:
        pair_distances(
            screen.data, thread, group.row, screen.centers, group.label, group.count, group.distance
        )
    if job.labels == NULL:
        for r in range(group.count):
            job.distances[first + r] = min(job.distances[first + r], group.distance[r])
        return OK
    memcpy(job.labels + first, group.label, group.count * sizeof(int32_t))
    if job.distances != NULL:
        memcpy(job.distances + first, group.distance, group.count * sizeof(double))
    return OK


cdef Status _measure_first(const Screen* screen, int thread, Group* group) noexcept nogil:
    cdef int finite = True, r
    pair_distances(
        screen.data, thread, group.row, screen.centers, NULL, group.count, group.distance
    )
    for r in range(group.count):
        group.label[r] = 0
        finite &= group.distance[r] < INFINITY
    return OK if finite else NOT_FINITE

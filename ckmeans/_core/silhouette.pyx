"""What the silhouette (Rousseeuw, 1987) needs of all pairs of rows, each measured once.

A task takes two blocks of the sorted rows, and adds to the sums of both. Blocks i and j meet in
round i + j, modulo their number. So each block has one task in a round, and meets the others in
order, from some block round to the one before it. Two sums per row are then enough, and threads
have no effect on any bit.

If only some of the rows are asked about, their blocks all meet block j in round j, and the sums of
that block are not kept. Over all rows this measures each pair twice, but needs no memory per row.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from .base cimport (
    NOT_FINITE,
    OK,
    Arena,
    ceil_div,
    clamp,
    new_arena,
    release,
    status_of,
    take,
    take_zeros,
)
from .centers cimport read_center
from .data cimport distance_cost
from .distances cimport inertia
from .isa cimport PANEL
from .pairwise cimport (
    Pairwise,
    first_block,
    load_block,
    measure_panel,
    open_pairwise,
    pairwise_block,
    pairwise_bytes,
    tasks_in_round,
)
from .team cimport parallel_for
from .tuning cimport SCRATCH_BYTES


cdef struct Round:
    Ranks ranks
    double* running  # for each row, the sum over the cluster that it is meeting
    double* opening  # and that over the cluster in the middle of which it began
    Pairwise* desks
    int64_t block, blocks, number


cdef Status silhouette_sums(Data* data, Ranks ranks) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef int64_t block = pairwise_block(data), blocks = ceil_div(ranks.n, block), i, count
    cdef Round job = Round(ranks, NULL, NULL, NULL, block, blocks, 0)
    cdef int64_t asked = ranks.stop - ranks.first
    cdef int32_t cluster
    cdef double room = SCRATCH_BYTES + 0.04 * data.rows.n * data.rows.row_bytes
    cdef double cost = min(block, ranks.n) ** 2 * distance_cost(data) / 8
    data.team.size = <int>clamp(room / pairwise_bytes(data), 1, data.team.size)
    job.running = <double*>take_zeros(&arena, asked, sizeof(double))
    job.opening = <double*>take(&arena, asked, sizeof(double))
    job.desks = <Pairwise*>take(&arena, data.team.size, sizeof(Pairwise))
    for i in range(0 if arena.failed else data.team.size):
        open_pairwise(&job.desks[i], data, <int>i, &arena)
    for i in range(asked):
        ranks.other[i] = INFINITY
    cdef double* point = <double*>take(&arena, data.pitch, sizeof(double))
    cdef Status status = status_of(&arena) or _check_range(data, point)
    while status == OK and job.number < blocks:
        count = tasks_in_round(job.number, blocks)
        count = count if _is_mutual(&job) else ceil_div(asked, block)
        status = parallel_for(data.team, _meet, &job, count, count * cost)
        job.number += 1
    for i in range(asked if status == OK else 0):
        cluster = _entered_midway(&job, i)
        if cluster >= 0:
            job.running[i] += job.opening[i]
            _conclude(&ranks, i, i + 1, cluster, job.running)
    release(&arena)
    return status


cdef inline bint _is_mutual(const Round* job) noexcept nogil:
    return job.ranks.stop - job.ranks.first == job.ranks.n


cdef Status _check_range(Data* data, double* point) noexcept nogil:
    """No two rows are more than twice as far apart as the farthest is from the first."""
    cdef double total = 0
    read_center(data, 0, 0, point)
    return inertia(data, point, 1, NULL, &total) or (OK if 4 * total < INFINITY else NOT_FINITE)


cdef Status _meet(void* context, int64_t task, int thread) noexcept nogil:
    cdef const Round* job = <Round*>context
    cdef Pairwise* desk = &job.desks[thread]
    cdef int64_t i = first_block(job.number, task)
    cdef int64_t top = i * job.block, n = job.ranks.n, panel, left, right, above
    cdef int64_t start = (job.number - i + job.blocks) % job.blocks * job.block
    if not _is_mutual(job):
        top, start = job.ranks.first + task * job.block, job.number * job.block
    cdef int64_t stop = min(start + job.block, n)
    load_block(desk, job.ranks.row + top, min(job.block, job.ranks.stop - top))
    above = desk.count if _is_mutual(job) else 0
    for panel in range(ceil_div(stop - start, PANEL)):
        left = start + panel * PANEL
        right = min(left + PANEL, stop)
        if _is_mutual(job) and start == top:  # Later rows meet these in their own panels.
            above, desk.count = left - top, right - top
        measure_panel(desk, job.ranks.row + left, <int>(right - left))
        _add_down(job, desk, top, left, right, above)
        _add_across(job, desk, top, left, right)
    return OK


cdef void _add_down(
    const Round* job, const Pairwise* desk, int64_t top, int64_t left, int64_t right, int64_t above
) noexcept nogil:
    """Add the first `above` lines to the sums of the panel's rows. Sum all across, into `found`."""
    cdef int64_t first = 0, stop, j
    cdef double[PANEL] sums
    cdef int32_t cluster
    while first < above:
        cluster = job.ranks.cluster[top + first]
        stop = min(job.ranks.ends[cluster] - top, above)
        desk.data.kernels.add_panel(
            desk.out + first * PANEL, stop - first, desk.found + first, sums
        )
        for j in range(right - left):
            job.running[left + j] += sums[j]
        if top + stop == job.ranks.ends[cluster]:
            _finish(job, cluster, left, right)
        first = stop
    desk.data.kernels.add_panel(
        desk.out + above * PANEL, desk.count - above, desk.found + above, sums
    )


cdef void _add_across(
    const Round* job, const Pairwise* desk, int64_t top, int64_t left, int64_t right
) noexcept nogil:
    """Add them to the sums of the block's rows."""
    cdef double* running = job.running + (top - job.ranks.first)
    cdef int64_t first = left, stop, r, j
    cdef int32_t cluster
    while first < right:
        cluster = job.ranks.cluster[first]
        stop = min(job.ranks.ends[cluster], right)
        if stop - first == PANEL:
            for r in range(desk.count):
                running[r] += desk.found[r]
        else:
            for j in range(first - left, stop - left):
                for r in range(desk.count):
                    running[r] += desk.out[r * PANEL + j]
        if stop == job.ranks.ends[cluster]:
            _finish(job, cluster, top, top + desk.count)
        first = stop


cdef void _finish(const Round* job, int32_t cluster, int64_t start, int64_t stop) noexcept nogil:
    """These rows, of one block, have now met the cluster's last row."""
    cdef int64_t first = start - job.ranks.first, count = stop - start
    if cluster == _entered_midway(job, start):
        memcpy(job.opening + first, job.running + first, count * sizeof(double))
    else:
        _conclude(&job.ranks, first, first + count, cluster, job.running)
    memset(job.running + first, 0, count * sizeof(double))


cdef inline int32_t _entered_midway(const Round* job, int64_t i) noexcept nogil:
    """The cluster in the middle of which row i begins, or -1."""
    cdef int64_t first = (job.blocks - i // job.block) % job.blocks * job.block
    cdef const int32_t* cluster = job.ranks.cluster + first
    return cluster[0] if _is_mutual(job) and first > 0 and cluster[-1] == cluster[0] else -1


cdef inline void _conclude(
    const Ranks* ranks, int64_t start, int64_t stop, int32_t cluster, const double* totals
) noexcept nogil:
    """Take in some rows' sums over a whole cluster. Rows count from `ranks.first`."""
    cdef int64_t begin = ranks.ends[cluster - 1] if cluster else 0, end = ranks.ends[cluster], i
    cdef int64_t low = clamp(begin - ranks.first, start, stop)
    cdef int64_t high = clamp(end - ranks.first, start, stop)
    cdef double size = end - begin
    cdef double* other = ranks.other
    for i in range(start, low):
        other[i] = min(other[i], totals[i] / size)
    for i in range(low, high):
        ranks.own[i] = totals[i]
    for i in range(high, stop):
        other[i] = min(other[i], totals[i] / size)

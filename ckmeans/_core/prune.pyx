"""Repeated assignment that skips the work which cannot change a label.

Each row keeps the two bounds of Hamerly (Making k-means even faster, 2010). While its
upper bound is below its lower, the row is not read. That is most of the saving in few
dimensions. In many dimensions the bounds soon cross, but most centres stop moving: a
row that is still nearer its own centre than the old lower bound, or whose centre stayed
too, need only meet the centres that moved.
"""

from libc.math cimport INFINITY

from .base cimport OK, status_of, take
from .data cimport BY_COST, MEASURED, PLAIN
from .distances cimport pair_distances
from .frame cimport upper_bound
from .isa cimport DOWN, TILE, UP
from .moves cimport Move, count_blocks
from .nearest cimport Group, improve, search
from .rows cimport prefetch_rows
from .screen cimport open_screen, pack_all, pack_some
from .team cimport parallel_for, task_size
from .tuning cimport CHUNK, STRIPE, exact_cost, floats_cost


cdef Status open_pruner(
    Pruner* pruner,
    Data* data,
    const double* centers,
    int32_t k,
    int32_t* labels,
    Moves* moves,
    Arena* arena,
) noexcept nogil:
    cdef int64_t block = min(data.rows.n, <int64_t>STRIPE), thread
    pruner.labels, pruner.moves, pruner.passes = labels, moves, 0
    pruner.bounds = <Bounds*>take(arena, data.rows.n, sizeof(Bounds))
    pruner.drifts = <Drift*>take(arena, k, sizeof(Drift))
    pruner.moved = <int32_t*>take(arena, k, sizeof(int32_t))
    pruner.pending = <Pending*>take(arena, data.team.size, sizeof(Pending))
    if arena.failed:
        return status_of(arena)
    for thread in range(data.team.size):
        pruner.pending[thread] = Pending(
            row=<int64_t*>take(arena, block, sizeof(int64_t)),
            label=<int32_t*>take(arena, block, sizeof(int32_t)),
            lower=<float*>take(arena, block, sizeof(float)),
        )
    return open_screen(&pruner.screen, data, centers, k, arena)


cdef Status start_pass(Pruner* pruner, const double* shifts) noexcept nogil:
    """Take note of an update: `shifts` are squared, and 0 only where a centre stayed.

    The first pass has none. The first update can take the centres far from their start,
    so the frame is fitted once more after it, and then kept.
    """
    cdef Screen* screen = &pruner.screen
    cdef double scale = screen.frame.scale
    cdef Status status = OK
    pruner.passes += 1
    pruner.shifts = shifts
    if pruner.passes <= 2:
        status = pack_all(screen, screen.k)
    pruner.use_bounds = (
        shifts != NULL and screen.frame.scale == scale and screen.data.path != PLAIN
    )
    if pruner.use_bounds:
        _find_drifts(pruner)
        pruner.measure_first = _should_measure_first(pruner)
        if pruner.passes > 2:
            status = pack_some(screen, pruner.moved, pruner.n_moved)
    pruner.moves.block = task_size(
        &screen.data.team, screen.data.rows.n, screen.row_cost / 4, TILE, STRIPE
    )
    return status


cdef void _find_drifts(Pruner* pruner) noexcept nogil:
    cdef float largest = 0, second = 0, own
    cdef int32_t j
    pruner.n_moved = 0
    for j in range(pruner.screen.k):
        own = 0
        if pruner.shifts[j] != 0:
            own = upper_bound(&pruner.screen.frame, pruner.shifts[j])
            pruner.moved[pruner.n_moved] = j
            pruner.n_moved += 1
        pruner.drifts[j].own = own
        second = max(second, min(largest, own))
        largest = max(largest, own)
    for j in range(pruner.screen.k):
        pruner.drifts[j].others = second if pruner.drifts[j].own == largest else largest


cdef bint _should_measure_first(const Pruner* pruner) noexcept nogil:
    """Whether a row's exact distance to its own centre is likely to repay its cost."""
    cdef const Screen* screen = &pruner.screen
    cdef int64_t d = screen.data.rows.d
    if screen.data.path != BY_COST:
        return screen.data.path >= MEASURED
    if screen.has_bytes or screen.k > CHUNK or not screen.enabled:
        return True  # It would be measured anyway.
    # It keeps a tenth of the rows in place, and most others from the centres that stayed.
    cdef int64_t spared = screen.k // 10 + (screen.k - pruner.n_moved) // 2
    return floats_cost(d, spared, screen.data.kernels.lanes) > 2 * exact_cost(d)


cdef void set_label(Pruner* pruner, int64_t row, int32_t label) noexcept nogil:
    """Put a row in a cluster whose centre will move before the next pass."""
    pruner.labels[row] = label
    pruner.bounds[row] = Bounds(upper=INFINITY, lower=0)


cdef Status assign_slab(Pruner* pruner) noexcept nogil:
    """Label the current slab, and list its moves."""
    cdef Moves* moves = pruner.moves
    cdef double cost = (moves.stop - moves.start) * pruner.screen.row_cost
    return parallel_for(
        &pruner.screen.data.team, _assign_block, pruner, count_blocks(moves), cost
    )


cdef Status _assign_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Pruner* pruner = <Pruner*>context
    cdef Moves* moves = pruner.moves
    cdef Pending pending = pruner.pending[thread]
    cdef int64_t start = moves.start + block * moves.block
    cdef int64_t stop = min(start + moves.block, moves.stop), count, i
    cdef Status status
    if pruner.use_bounds:
        count = _loosen_bounds(pruner, start, stop, pending)
    else:
        count = stop - start
        for i in range(count):
            pending.row[i] = start + i
            pending.label[i] = -1 if pruner.passes == 1 else pruner.labels[start + i]

    if pruner.use_bounds and pruner.measure_first:
        status = _measure_then_search(pruner, thread, pending, count)
    else:
        status = _search_all(pruner, thread, pending, count)

    cdef Move* entries = moves.entries + block * moves.block
    cdef int32_t n_moves = 0
    for i in range(count if status == OK else 0):
        entries[n_moves] = Move(<int32_t>(pending.row[i] - moves.start), pending.label[i])
        n_moves += pruner.labels[pending.row[i]] != pending.label[i]
    moves.counts[block] = n_moves
    return status


cdef int64_t _loosen_bounds(
    const Pruner* pruner, int64_t start, int64_t stop, Pending pending
) noexcept nogil:
    """Apply the triangle inequality, and list the rows whose bounds now cross."""
    cdef const int32_t* labels = pruner.labels
    cdef const Drift* drifts = pruner.drifts
    cdef Bounds* bounds = pruner.bounds
    cdef int64_t count = 0, row
    cdef float upper, lower, before
    cdef int32_t label
    for row in range(start, stop):
        label, before = labels[row], bounds[row].lower
        upper = (bounds[row].upper + drifts[label].own) * UP
        lower = (before - drifts[label].others) * DOWN
        bounds[row].upper, bounds[row].lower = upper, lower
        pending.row[count], pending.label[count], pending.lower[count] = row, label, before
        count += not upper < lower
    return count


cdef Status _search_all(
    Pruner* pruner, int thread, Pending pending, int64_t count
) noexcept nogil:
    cdef int64_t done = 0
    cdef Status status
    cdef Group group
    cdef int r
    while done < count:
        group.count = <int>min(count - done, <int64_t>TILE)
        for r in range(group.count):
            group.row[r] = pending.row[done + r]
        done += group.count
        prefetch_rows(
            &pruner.screen.data.rows, pending.row + done, min(count - done, <int64_t>TILE)
        )
        status = search(&pruner.screen, thread, &group)
        if status != OK:
            return status
        _record(pruner, &group)
    return OK


cdef inline void _record(Pruner* pruner, const Group* group) noexcept nogil:
    cdef int32_t* labels = pruner.labels
    cdef Bounds* bounds = pruner.bounds
    cdef int64_t row
    cdef int r
    for r in range(group.count):
        row = group.row[r]
        labels[row] = group.label[r]
        bounds[row].upper, bounds[row].lower = group.upper[r], group.lower[r]


# Rows waiting to meet a list of centres. `floor` bounds their distance to the others.
cdef struct Queue:
    Group group
    float floor[TILE]
    const int32_t* ids
    int32_t count


cdef Status _measure_then_search(
    Pruner* pruner, int thread, Pending pending, int64_t count
) noexcept nogil:
    cdef const Screen* screen = &pruner.screen
    cdef double[TILE] distances
    cdef Queue few, every
    cdef Queue* queue
    cdef Status status = OK
    cdef int64_t i, row
    cdef float upper
    cdef int at
    few.group.count, few.ids, few.count = 0, pruner.moved, pruner.n_moved
    every.group.count, every.ids, every.count = 0, screen.all_ids, screen.k
    for i in range(count):
        if i % TILE == 0:
            pair_distances(
                screen.data,
                thread,
                pending.row + i,
                screen.centers,
                pending.label + i,
                min(count - i, <int64_t>TILE),
                distances,
            )
        row, upper = pending.row[i], upper_bound(&screen.frame, distances[i % TILE])
        if upper < pruner.bounds[row].lower:
            pruner.bounds[row].upper = upper
            continue
        queue = &every
        if few.count < every.count and (
            upper < pending.lower[i] or pruner.shifts[pending.label[i]] == 0
        ):
            queue = &few
        at = queue.group.count
        queue.group.count += 1
        queue.group.row[at] = row
        queue.group.label[at] = pending.label[i]
        queue.group.distance[at] = distances[i % TILE]
        queue.floor[at] = pending.lower[i] if queue == &few else INFINITY
        if at + 1 == TILE:
            status = _flush(pruner, thread, queue)
            if status != OK:
                return status
    return _flush(pruner, thread, &few) or _flush(pruner, thread, &every)


cdef Status _flush(Pruner* pruner, int thread, Queue* queue) noexcept nogil:
    cdef Group* group = &queue.group
    cdef int r
    if group.count == 0:
        return OK
    cdef Status status = improve(&pruner.screen, thread, group, queue.ids, queue.count)
    if status == OK:
        for r in range(group.count):
            group.lower[r] = min(group.lower[r], queue.floor[r])
        _record(pruner, group)
    group.count = 0
    return status

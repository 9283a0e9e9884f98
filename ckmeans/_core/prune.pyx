"""Repeated assignment that skips the work which cannot change a label.

Each row keeps the two bounds of Hamerly (Making k-means even faster, 2010). While its
upper bound is below its lower, the row is not read. That is most of the saving in few
dimensions. In many dimensions the bounds soon cross, but most centres stop moving: a
row that is still nearer its own centre than the old lower bound, or whose centre stayed
too, need only meet the centres that moved.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memset

from .base cimport NOT_FINITE, OK, VANISHED, ceil_div, status_of, take
from .data cimport BY_COST, BYTES, MEASURED, NARROW, PLAIN
from .forms cimport BYTE_FORM, FLOAT_FORM, NARROW_FORM, form_cost, open_screen, pack_all, pack_some
from .frame cimport upper_bound
from .isa cimport DOWN, FAR_SCORE, TILE, Drift, first_rows, pop_row
from .moves cimport Move
from .nearby cimport SAMPLE, centers_within, find_nearby, open_nearby, plan_nearby
from .nearest cimport Group, improve, measure_own, search, start_group
from .random cimport hash_at
from .rows cimport prefetch_rows
from .team cimport Team, parallel_for, task_size
from .tuning cimport CHUNK, SORTED_ROWS, STRIPE, exact_cost



cdef Status open_pruner(
    Pruner* pruner,
    Data* data,
    const double* centers,
    int32_t k,
    int32_t* labels,
    Moves* moves,
    Arena* arena,
) noexcept nogil:
    cdef int64_t padded = ceil_div(data.rows.n, TILE) * TILE, thread
    pruner.labels, pruner.moves = labels, moves
    pruner.passes = 0
    pruner.upper = <float*>take(arena, padded, sizeof(float))
    pruner.lower = <float*>take(arena, padded, sizeof(float))
    pruner.drifts.each = <Drift*>take(arena, k, sizeof(Drift))
    pruner.moved = <int32_t*>take(arena, k, sizeof(int32_t))
    pruner.pending = <Pending*>take(arena, data.team.size, sizeof(Pending))
    if open_screen(&pruner.screen, data, centers, k, arena) != OK:
        return status_of(arena)
    open_nearby(&pruner.nearby, &pruner.screen, arena)
    _plan_blocks(pruner)
    for thread in range(data.team.size):
        _open_pending(pruner, &pruner.pending[thread], arena)
    return status_of(arena)


cdef void _plan_blocks(Pruner* pruner) noexcept nogil:
    """Sorted blocks should fill a few tiles per cluster, if each thread still gets several."""
    cdef const Screen* screen = &pruner.screen
    cdef const Team* team = &screen.data.team
    cdef int64_t rows = min(screen.data.rows.n, pruner.moves.slab)
    cdef int64_t most = min(rows // (4 * team.size), 2 * TILE * <int64_t>screen.k)
    pruner.block = task_size(team, rows, screen.row_cost / 2, TILE, STRIPE)
    pruner.sorted_block = pruner.block
    while pruner.nearby.capacity and 2 * pruner.sorted_block <= min(most, <int64_t>SORTED_ROWS):
        pruner.sorted_block *= 2


cdef void _open_pending(const Pruner* pruner, Pending* pending, Arena* arena) noexcept nogil:
    cdef int64_t rows = pruner.sorted_block
    pending.row = <int64_t*>take(arena, rows, sizeof(int64_t))
    pending.label = <int32_t*>take(arena, rows, sizeof(int32_t))
    pending.lower = <float*>take(arena, rows, sizeof(float))
    if pruner.nearby.capacity:
        pending.key = <int32_t*>take(arena, rows, sizeof(int32_t))
        pending.ends = <int32_t*>take(arena, pruner.screen.k + 2, sizeof(int32_t))
        pending.sorted = <int64_t*>take(arena, rows, sizeof(int64_t))


cdef Status start_pass(Pruner* pruner, const double* shifts) noexcept nogil:
    """Take note of an update: `shifts` are squared, and 0 only where a centre stayed.

    The first pass has none. The first update can take the centres far from their start,
    so the frame is fitted once more after it, and then kept.
    """
    cdef Screen* screen = &pruner.screen
    cdef double scale = screen.frame.scale
    cdef Status status = OK
    pruner.passes += 1
    pruner.shifts, pruner.strategy = shifts, NO_BOUNDS
    if pruner.passes <= 2:
        status = pack_all(screen, screen.k)
    if shifts != NULL and screen.frame.scale == scale and screen.data.path != PLAIN:
        _find_drifts(pruner)
        if pruner.passes > 2:
            status = pack_some(screen, pruner.moved, pruner.n_moved)
        pruner.strategy = SEARCH_MOVED if _should_measure_first(pruner) else SEARCH_ALL
        status = status or _try_nearby(pruner)
    pruner.moves.block = min(_block_size(pruner), <int64_t>STRIPE)
    return status


cdef inline int64_t _block_size(const Pruner* pruner) noexcept nogil:
    return pruner.sorted_block if pruner.strategy == SEARCH_NEARBY else pruner.block


cdef Status _try_nearby(Pruner* pruner) noexcept nogil:
    """Judge from a sample of the pending rows whether lists of nearby centres would pay."""
    cdef int64_t n = pruner.screen.data.rows.n, tried = 0, row
    cdef int32_t[SAMPLE] labels
    cdef float[SAMPLE] upper
    cdef int found = 0
    if pruner.nearby.capacity == 0:
        return OK
    while found < SAMPLE and tried < 64 * SAMPLE:
        row = hash_at(0, tried) % n
        tried += 1
        labels[found] = pruner.labels[row]
        upper[found] = pruner.upper[row] + pruner.drifts.each[labels[found]].own
        found += upper[found] + pruner.drifts.largest >= pruner.lower[row]
    if not plan_nearby(&pruner.nearby, labels, upper, found, <double>n * found / tried):
        return OK
    cdef Status status = find_nearby(&pruner.nearby, pruner.drifts.each)
    if status == OK:
        pruner.strategy = SEARCH_NEARBY
    # Distances between centres can overflow or vanish where those of the rows do not.
    return OK if status == NOT_FINITE or status == VANISHED else status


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
        pruner.drifts.each[j].own = own
        second = max(second, min(largest, own))
        largest = max(largest, own)
    pruner.drifts.largest = largest
    for j in range(pruner.screen.k):  # Until lists say otherwise, every centre is near.
        own = pruner.drifts.each[j].own
        pruner.drifts.each[j] = Drift(own, second if own == largest else largest, FAR_SCORE, 0)


cdef bint _should_measure_first(const Pruner* pruner) noexcept nogil:
    """Whether a row's exact distance to its own centre is likely to repay its cost."""
    cdef const Screen* screen = &pruner.screen
    cdef int64_t d = screen.data.rows.d
    if screen.data.path != BY_COST:
        return screen.data.path in (MEASURED, BYTES, NARROW)
    cdef bint loose = screen.forms[BYTE_FORM].ready or screen.forms[NARROW_FORM].ready
    if loose or screen.k > CHUNK or not screen.enabled:
        return True  # It would be measured anyway.
    # It keeps a tenth of the rows in place, and most others from the centres that stayed.
    cdef int64_t spared = screen.k // 10 + (screen.k - pruner.n_moved) // 2
    return form_cost(&screen.forms[FLOAT_FORM], spared) > 2 * exact_cost(d)


cdef void set_label(Pruner* pruner, int64_t row, int32_t label) noexcept nogil:
    """Put a row in a cluster whose centre will move before the next pass."""
    pruner.labels[row] = label
    pruner.upper[row], pruner.lower[row] = INFINITY, 0


cdef Status assign_slab(Pruner* pruner) noexcept nogil:
    """Label the current slab, and list its moves."""
    cdef int64_t rows = pruner.moves.stop - pruner.moves.start
    cdef int64_t blocks = ceil_div(rows, _block_size(pruner))
    cdef double cost = rows * pruner.screen.row_cost
    return parallel_for(&pruner.screen.data.team, _assign_block, pruner, blocks, cost)


cdef Status _assign_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Pruner* pruner = <Pruner*>context
    cdef Pending pending = pruner.pending[thread]
    cdef Status status
    pending.start = pruner.moves.start + block * _block_size(pruner)
    cdef int64_t stop = min(pending.start + _block_size(pruner), pruner.moves.stop)
    _list_pending(pruner, &pending, stop)
    if pruner.strategy == SEARCH_MOVED:
        status = _measure_then_search(pruner, thread, pending)
    elif pruner.strategy == SEARCH_NEARBY:
        status = _search_nearby(pruner, thread, pending)
    else:
        status = _search_all(pruner, thread, pending.row, pending.count)
    if status == OK:
        _list_moves(pruner.moves[0], pruner.labels, pending, stop)
    return status


cdef void _list_moves(
    Moves moves, const int32_t* labels, Pending pending, int64_t stop
) noexcept nogil:
    cdef int64_t first = pending.start, i = 0, row
    cdef Move* entries
    cdef int32_t count
    while first < stop:
        entries, count = moves.entries + (first - moves.start), 0
        while i < pending.count and pending.row[i] < first + moves.block:
            row = pending.row[i]
            entries[count] = Move(<int32_t>(row - moves.start), pending.label[i])
            count += labels[row] != pending.label[i]
            i += 1
        moves.counts[(first - moves.start) // moves.block] = count
        first += moves.block


cdef void _list_pending(const Pruner* pruner, Pending* pending, int64_t stop) noexcept nogil:
    cdef int64_t first = pending.start, count = 0, row
    cdef uint64_t rows
    cdef int size
    while first < stop:
        size = <int>min(stop - first, <int64_t>TILE)
        rows = first_rows(size)
        if pruner.strategy != NO_BOUNDS:
            rows = pruner.screen.data.kernels.loosen(
                &pruner.drifts,
                pruner.labels + first,
                size,
                pruner.upper + first,
                pruner.lower + first,
                pending.lower + (first - pending.start),
            )
        while rows:
            row = first + pop_row(&rows)
            pending.row[count] = row
            pending.label[count] = -1 if pruner.passes == 1 else pruner.labels[row]
            count += 1
        first += TILE
    pending.count = count


cdef Status _search_all(
    Pruner* pruner, int thread, const int64_t* rows, int64_t count
) noexcept nogil:
    cdef const Screen* screen = &pruner.screen
    cdef int64_t done = 0
    cdef Status status
    cdef Group group
    while done < count:
        start_group(&group, rows + done, count - done)
        done += group.count
        status = search(screen, thread, &group, screen.all_ids, screen.k)
        if status != OK:
            return status
        _record(pruner, &group)
    return OK


cdef Status _search_nearby(Pruner* pruner, int thread, Pending pending) noexcept nogil:
    """Give each tile the rows of one cluster, and only the centres near it."""
    cdef const Nearby* nearby = &pruner.nearby
    cdef int32_t k = pruner.screen.k, done = 0, cluster, count
    cdef float[TILE] upper
    cdef float widest, beyond
    cdef Status status
    cdef Group group
    cdef int r
    prefetch_rows(&pruner.screen.data.rows, pending.row, pending.count)
    _sort_by_cluster(pruner, pending)
    for cluster in range(k):
        while done < pending.ends[cluster]:
            start_group(&group, pending.sorted + done, pending.ends[cluster] - done)
            widest = 0
            for r in range(group.count):
                upper[r] = pruner.upper[group.row[r]]
                widest = max(widest, upper[r])
            done += group.count
            count = centers_within(nearby, cluster, widest, &beyond)
            status = search(
                &pruner.screen, thread, &group, nearby.ids + cluster * nearby.size, count
            )
            if status != OK:
                return status
            for r in range(group.count):
                group.lower[r] = min(group.lower[r], (beyond - upper[r]) * DOWN)
            _record(pruner, &group)
    return _search_all(pruner, thread, pending.sorted + done, pending.count - done)


cdef void _sort_by_cluster(const Pruner* pruner, Pending pending) noexcept nogil:
    """A counting sort. Rows too far out for their cluster's list come last, as cluster k."""
    cdef const Drift* drifts = pruner.drifts.each
    cdef const float* upper = pruner.upper
    cdef int32_t k = pruner.screen.k, key
    cdef int64_t i
    memset(pending.ends, 0, (k + 2) * sizeof(int32_t))
    for i in range(pending.count):
        key = pending.label[i]
        key = key if 2 * upper[pending.row[i]] < drifts[key].reach else k
        pending.key[i] = key
        pending.ends[key + 1] += 1
    for i in range(k):
        pending.ends[i + 1] += pending.ends[i]
    for i in range(pending.count):
        key = pending.key[i]
        pending.sorted[pending.ends[key]] = pending.row[i]
        pending.ends[key] += 1


cdef inline void _record(Pruner* pruner, const Group* group) noexcept nogil:
    cdef int32_t* labels = pruner.labels
    cdef float* upper = pruner.upper
    cdef float* lower = pruner.lower
    cdef int64_t row
    cdef int r
    for r in range(group.count):
        row = group.row[r]
        labels[row] = group.label[r]
        upper[row], lower[row] = group.upper[r], group.lower[r]


# Rows waiting to meet a list of centres. `floor` bounds their distance to the others.
cdef struct Queue:
    Group group
    int64_t row[TILE]
    float floor[TILE]
    const int32_t* ids
    int32_t count


cdef Status _measure_then_search(Pruner* pruner, int thread, Pending pending) noexcept nogil:
    cdef const Screen* screen = &pruner.screen
    cdef bint some_stayed = pruner.n_moved < screen.k
    cdef Status status = OK
    cdef Queue every, moved
    cdef Group own
    cdef int64_t done = 0, row
    cdef float floor
    cdef int r
    every.group.count, every.ids, every.count = 0, screen.all_ids, screen.k
    moved.group.count, moved.ids, moved.count = 0, pruner.moved, pruner.n_moved
    while done < pending.count and status == OK:
        start_group(&own, pending.row + done, pending.count - done)
        measure_own(screen, thread, &own, pending.label + done)
        done += own.count
        for r in range(own.count):
            row = own.row[r]
            floor = pending.lower[row - pending.start]
            if own.upper[r] < pruner.lower[row]:
                pruner.upper[row] = own.upper[r]
            elif some_stayed and (own.upper[r] < floor or pruner.shifts[own.label[r]] == 0):
                status = status or _enqueue(pruner, thread, &moved, &own, r, floor)
            else:
                status = status or _enqueue(pruner, thread, &every, &own, r, INFINITY)
    return status or _flush(pruner, thread, &moved, &own) or _flush(pruner, thread, &every, &own)


cdef inline Status _enqueue(
    Pruner* pruner, int thread, Queue* queue, const Group* own, int r, float floor
) noexcept nogil:
    cdef int at = queue.group.count
    queue.row[at], queue.floor[at] = own.row[r], floor
    queue.group.label[at], queue.group.distance[at] = own.label[r], own.distance[r]
    queue.group.count = at + 1
    return _flush(pruner, thread, queue, own) if at + 1 == TILE else OK


cdef Status _flush(Pruner* pruner, int thread, Queue* queue, const Group* own) noexcept nogil:
    cdef Group* group = &queue.group
    cdef int r
    if group.count == 0:
        return OK
    group.row, group.upcoming = queue.row, own.upcoming
    cdef Status status = improve(&pruner.screen, thread, group, queue.ids, queue.count)
    if status == OK:
        for r in range(group.count):
            group.lower[r] = min(group.lower[r], queue.floor[r])
        _record(pruner, group)
    group.count = 0
    return status

"""One pass of assignment, for the rows that their bounds do not keep in place."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from .base cimport OK, ceil_div
from .data cimport fetch_soon, is_blank
from .forms cimport Screen
from .groups cimport clear_bounds, note_move
from .isa cimport DOWN, TILE, Drift, Visit, first_rows, pop_row
from .moves cimport Move, Moves
from .nearby cimport Nearby, centers_within
from .nearest cimport Group, improve, measure_own, search, start_group
from .prune cimport NO_BOUNDS, SEARCH_GROUPS, SEARCH_MOVED, SEARCH_NEARBY, Pending
from .screen cimport Upcoming
from .team cimport parallel_for
from .visit cimport confirm, note_search, notes_searches


cdef Status assign_slab(Pruner* pruner) noexcept nogil:
    """Label the current slab, and list its moves."""
    cdef int64_t rows = pruner.moves.stop - pruner.moves.start
    cdef int64_t blocks = ceil_div(rows, pruner.block)
    cdef double cost = rows * pruner.screen.row_cost
    return parallel_for(pruner.screen.data.team, _assign_block, pruner, blocks, cost)


cdef Status _assign_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Pruner* pruner = <Pruner*>context
    cdef Pending pending = pruner.pending[thread]
    cdef Status status
    pending.start = pruner.moves.start + block * pruner.block
    cdef int64_t stop = min(pending.start + pruner.block, pruner.moves.stop)
    _list_pending(pruner, &pending, stop)
    if pruner.strategy == SEARCH_MOVED:
        status = _measure_then_search(pruner, thread, pending)
    elif pruner.strategy == SEARCH_NEARBY:
        status = _search_nearby(pruner, thread, pending)
    elif pruner.strategy == SEARCH_GROUPS:
        status = _search_groups(pruner, thread, &pending, stop)
    else:
        status = _search_all(pruner, thread, pending.row, pending.count)
    if status == OK:
        _list_moves(pruner, pending, stop)
    return status


cdef void _list_moves(const Pruner* pruner, Pending pending, int64_t stop) noexcept nogil:
    cdef Moves moves = pruner.moves[0]
    cdef const int32_t* labels = pruner.labels
    cdef int64_t first = pending.start, i = 0, row
    cdef Move* entries
    cdef int32_t count, m
    while first < stop:
        entries, count = moves.entries + (first - moves.start), 0
        while i < pending.count and pending.row[i] < first + moves.block:
            row = pending.row[i]
            entries[count] = Move(<int32_t>(row - moves.start), pending.label[i])
            count += labels[row] != pending.label[i]
            i += 1
        moves.counts[(first - moves.start) // moves.block] = count
        for m in range(count if pruner.groups.passes else 0):
            note_move(&pruner.groups, moves.start + entries[m].offset, entries[m].source)
        first += moves.block


cdef void _list_pending(const Pruner* pruner, Pending* pending, int64_t stop) noexcept nogil:
    cdef int64_t first = pending.start, count = 0, row
    cdef int64_t* listed = pending.row
    cdef int32_t* sources = pending.label
    cdef const int32_t* labels = pruner.labels if pruner.passes > 1 else NULL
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
                pending.before + (first - pending.start),
            )
        while rows:
            listed[count] = row = first + pop_row(&rows)
            sources[count] = labels[row] if labels != NULL else -1
            count += 1
        first += TILE
    pending.count = count


cdef Status _search_all(
    Pruner* pruner, int thread, const int64_t* rows, int64_t count
) noexcept nogil:
    cdef const Screen* screen = &pruner.screen
    cdef bint grouped = pruner.strategy == SEARCH_GROUPS
    cdef const int32_t* ids = pruner.groups.order if grouped else pruner.copies.ids
    cdef int64_t done = 0, r
    cdef Status status = OK
    cdef Group group
    while done < count:
        start_group(&group, rows + done, count - done)
        done += group.count
        if screen.k == 1:
            _skip_search(&group)
        else:
            status = search(screen, thread, &group, ids, pruner.copies.count)
        if status != OK:
            return status
        for r in range(group.count if pruner.copies.count < screen.k else 0):
            group.lower[r] = 0 if pruner.copies.copied[group.label[r]] else group.lower[r]
        _record(pruner, &group)
        if grouped:
            note_search(&pruner.groups, thread, &group)
    return OK


cdef inline void _skip_search(Group* group) noexcept nogil:
    """With one centre the rows need not be read. Their sum shows whether they are finite."""
    cdef int r
    for r in range(group.count):
        group.label[r], group.upper[r], group.lower[r] = 0, 0, INFINITY


cdef Status _search_groups(
    Pruner* pruner, int thread, Pending* pending, int64_t stop
) noexcept nogil:
    """The first pass makes the bounds: by searches if it can, or by visits that meet all groups."""
    if pruner.groups.passes == 1:
        clear_bounds(&pruner.groups, pending.start, stop)
    if pruner.groups.passes > 1 or not notes_searches(&pruner.groups):
        _drop_confirmed(pruner, thread, pending)
    return _search_all(pruner, thread, pending.row, pending.count)


cdef void _drop_confirmed(Pruner* pruner, int thread, Pending* pending) noexcept nogil:
    cdef float* upper = pruner.upper
    cdef float* lower = pruner.lower
    cdef int64_t done = 0, left = 0
    cdef uint64_t unsure
    cdef Visit visit
    cdef int r
    while done < pending.count:
        visit.row, visit.label = pending.row + done, pending.label + done
        visit.count = <int>min(pending.count - done, <int64_t>TILE)
        done += visit.count
        unsure = confirm(
            &pruner.groups, thread, &visit, Upcoming(pending.row + done, pending.count - done)
        )
        for r in range(visit.count):
            upper[visit.row[r]], lower[visit.row[r]] = visit.upper[r], visit.lower[r]
        while unsure:
            r = pop_row(&unsure)
            pending.row[left], pending.label[left] = visit.row[r], visit.label[r]
            left += 1
    pending.count = left


cdef Status _search_nearby(Pruner* pruner, int thread, Pending pending) noexcept nogil:
    """Give each tile the rows of one cluster, and only the centres near it."""
    cdef const Nearby* nearby = &pruner.nearby
    cdef int32_t k = pruner.screen.k, done = 0, cluster, count
    cdef float[TILE] upper
    cdef float widest, beyond
    cdef Status status
    cdef Group group
    cdef int r
    fetch_soon(pruner.screen.data, pending.row, pending.count)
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
    cdef const int32_t* held = pruner.screen.data.held
    cdef int32_t* labels = pruner.labels
    cdef float* upper = pruner.upper
    cdef float* lower = pruner.lower
    cdef int64_t row
    cdef int r
    for r in range(group.count):
        row = group.row[r]
        labels[row] = group.label[r]
        upper[row], lower[row] = group.upper[r], group.lower[r]
    for r in range(group.count if pruner.screen.data.blank != NULL else 0):
        if is_blank(pruner.screen.data, group.row[r]):  # It ties with all centres for ever.
            upper[group.row[r]], lower[group.row[r]] = 0, INFINITY
    for r in range(group.count if held != NULL else 0):
        row = group.row[r]
        if held[row] >= 0:
            labels[row], upper[row], lower[row] = held[row], 0, INFINITY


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
            floor = pending.before[row - pending.start]
            if own.upper[r] < pruner.lower[row]:
                pruner.upper[row] = own.upper[r]
            elif some_stayed and (
                own.upper[r] < floor or (pruner.shifts[own.label[r]] == 0 and floor >= 0)
            ):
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

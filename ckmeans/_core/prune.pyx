"""The state that lets a pass skip work which cannot change a label, and each pass's strategy.

Each row keeps the two bounds of Hamerly (Making k-means even faster, 2010). While its upper
bound is below its lower, the row is not read. The other rows, which are pending, meet:

SEARCH_ALL     every centre;
SEARCH_NEARBY  the centres near their own, which in few dimensions are few;
SEARCH_MOVED   the centres that moved, if they are still nearer their own than the old lower
               bound, or their own stayed too. In many dimensions the bounds soon meet, but
               most centres stop moving;
SEARCH_GROUPS  the groups of centres that further bounds do not rule out, and every centre only
               if one in those groups is as near as their own.
"""

from libc.float cimport FLT_MAX
from libc.math cimport INFINITY

from .base cimport NOT_FINITE, OK, ceil_div, status_of, take
from .copies cimport find_copies, open_copies
from .data cimport BY_COST, BYTES, MEASURED, NARROW, PLAIN
from .forms cimport (
    BYTE_FORM,
    FLOAT_FORM,
    NARROW_FORM,
    form_cost,
    least_cost,
    open_screen,
    pack_all,
    pack_some,
)
from .frame cimport upper_bound
from .groups cimport clear_bounds, move_groups, open_groups, pack_groups
from .isa cimport TILE, Drift
from .nearby cimport SAMPLE, find_nearby, open_nearby, plan_nearby
from .random cimport hash_at
from .rows cimport is_sparse
from .team cimport Team, task_size
from .tuning cimport CHUNK, GROUP_PASSES, SORTED_ROWS, STRIPE, exact_cost, with_fewer_rows
from .visit cimport plan_visits

# The reach of no centre at all. It is finite, since an infinite bound is taken from it.
cdef float NOWHERE = FLT_MAX


cdef Status open_pruner(
    Pruner* pruner,
    Data* data,
    const double* centers,
    int32_t k,
    int64_t most_updates,
    int32_t* labels,
    Moves* moves,
    Arena* arena,
) noexcept nogil:
    cdef int64_t padded = ceil_div(data.rows.n, TILE) * TILE, thread
    pruner.labels, pruner.moves = labels, moves
    pruner.passes, pruner.most_updates = 0, most_updates
    pruner.upper = <float*>take(arena, padded, sizeof(float))
    pruner.lower = <float*>take(arena, padded, sizeof(float))
    pruner.drifts.each = <Drift*>take(arena, k, sizeof(Drift))
    pruner.moved = <int32_t*>take(arena, k, sizeof(int32_t))
    pruner.pending = <Pending*>take(arena, data.team.size, sizeof(Pending))
    if open_screen(&pruner.screen, data, centers, k, arena) != OK:
        return status_of(arena)
    open_copies(&pruner.copies, &pruner.screen, arena)
    open_nearby(&pruner.nearby, &pruner.screen, arena)
    open_groups(&pruner.groups, &pruner.screen, arena)
    _plan_blocks(pruner)
    for thread in range(data.team.size):
        _open_pending(pruner, &pruner.pending[thread], arena)
    return status_of(arena)


cdef void _plan_blocks(Pruner* pruner) noexcept nogil:
    """Sorted blocks should fill a few tiles per cluster, if each thread still gets several."""
    cdef const Screen* screen = &pruner.screen
    cdef const Team* team = screen.data.team
    cdef int64_t rows = min(screen.data.rows.n, pruner.moves.slab)
    cdef int64_t most = min(rows // (4 * team.size), 2 * TILE * <int64_t>screen.k)
    pruner.plain_block = task_size(team, rows, screen.row_cost / 2, TILE, STRIPE)
    pruner.sorted_block = pruner.plain_block
    while pruner.nearby.capacity and 2 * pruner.sorted_block <= min(most, <int64_t>SORTED_ROWS):
        pruner.sorted_block *= 2


cdef void _open_pending(const Pruner* pruner, Pending* pending, Arena* arena) noexcept nogil:
    cdef int64_t rows = pruner.sorted_block
    pending.row = <int64_t*>take(arena, rows, sizeof(int64_t))
    pending.label = <int32_t*>take(arena, rows, sizeof(int32_t))
    pending.before = <float*>take(arena, rows, sizeof(float))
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
    if pruner.passes <= 2 or pruner.copies.count < screen.k:
        find_copies(&pruner.copies, screen)
    if shifts != NULL and screen.frame.scale == scale and screen.data.path != PLAIN:
        _find_drifts(pruner)
        move_groups(&pruner.groups, pruner.drifts.each)
        if pruner.passes > 2:
            status = pack_some(screen, pruner.moved, pruner.n_moved)
        pruner.strategy = SEARCH_ALL
        if pruner.copies.count == screen.k:
            pruner.strategy = SEARCH_MOVED if _should_measure_first(pruner) else SEARCH_ALL
            status = status or _try_shortcuts(pruner)
    else:
        pruner.groups.passes = 0
    pruner.block = pruner.sorted_block if pruner.strategy == SEARCH_NEARBY else pruner.plain_block
    pruner.moves.block = min(pruner.block, <int64_t>STRIPE)
    return status


cdef Status _try_shortcuts(Pruner* pruner) noexcept nogil:
    """Judge from a sample of the pending rows whether nearby centres or groups would pay."""
    cdef int64_t n = pruner.screen.data.rows.n, tried = 0, row
    cdef int64_t[SAMPLE] rows
    cdef int32_t[SAMPLE] labels
    cdef float[SAMPLE] upper
    cdef int found = 0
    if pruner.nearby.capacity == 0 and pruner.groups.kept.width == 0:
        return OK
    while found < SAMPLE and tried < 64 * SAMPLE:
        rows[found] = row = hash_at(0, tried) % n
        tried += 1
        labels[found] = pruner.labels[row]
        upper[found] = pruner.upper[row] + pruner.drifts.each[labels[found]].own
        found += upper[found] + pruner.drifts.largest >= pruner.lower[row]
    cdef double pending = <double>n * found / tried
    cdef double with_lists = plan_nearby(&pruner.nearby, labels, upper, found, pending)
    cdef double to_beat = min(with_fewer_rows(with_lists), _row_cost(pruner))
    cdef int64_t updates = pruner.passes - 1
    if (pruner.groups.passes or updates + GROUP_PASSES <= pruner.most_updates) and plan_visits(
        &pruner.groups, rows, labels, found, pending, updates, to_beat
    ):
        pack_groups(&pruner.groups)
        pruner.strategy = SEARCH_GROUPS
        return OK
    return _use_nearby(pruner) if with_lists < INFINITY else OK


cdef double _row_cost(const Pruner* pruner) noexcept nogil:
    """Of a pending row, without either shortcut."""
    cdef const Screen* screen = &pruner.screen
    if pruner.strategy == SEARCH_ALL:
        return least_cost(screen, screen.k)
    return exact_cost(screen.data.rows.d) + with_fewer_rows(least_cost(screen, pruner.n_moved))


cdef Status _use_nearby(Pruner* pruner) noexcept nogil:
    cdef Status status = find_nearby(&pruner.nearby, pruner.drifts.each)
    if status == OK:
        pruner.strategy = SEARCH_NEARBY
    # Distances between centres can overflow where those of the rows do not.
    return OK if status == NOT_FINITE else status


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
        pruner.drifts.each[j] = Drift(own, second if own == largest else largest, NOWHERE, 0)


cdef bint _should_measure_first(const Pruner* pruner) noexcept nogil:
    """Whether a row's exact distance to its own centre is likely to repay its cost."""
    cdef const Screen* screen = &pruner.screen
    cdef int64_t d = screen.data.rows.d
    if screen.data.path != BY_COST:
        return screen.data.path in (MEASURED, BYTES, NARROW)
    if is_sparse(&screen.data.rows):  # Its screen gains nothing from a shorter list.
        return not screen.enabled
    cdef bint loose = screen.forms[BYTE_FORM].ready or screen.forms[NARROW_FORM].ready
    if loose or screen.k > CHUNK or not screen.enabled:
        return True  # It would be measured anyway.
    # It keeps a tenth of the rows in place, and most others from the centres that stayed.
    cdef int64_t spared = screen.k // 10 + (screen.k - pruner.n_moved) // 2
    return form_cost(&screen.forms[FLOAT_FORM], spared) > 2 * exact_cost(d)


cdef void set_label(Pruner* pruner, int64_t row, int32_t label) noexcept nogil:
    """Put a row in a cluster that need not be its nearest, which a negative bound shows."""
    pruner.labels[row] = label
    pruner.upper[row], pruner.lower[row] = INFINITY, -1
    if pruner.groups.passes:
        clear_bounds(&pruner.groups, row, row + 1)


cdef void resume_pruner(Pruner* pruner, float* upper, float* lower, double scale) noexcept nogil:
    """Make a new pruner use the caller's bounds. If `scale` is not 0, another left them in it."""
    pruner.upper, pruner.lower = upper, lower
    if scale != 0:
        pruner.passes, pruner.screen.frame.scale = 1, scale

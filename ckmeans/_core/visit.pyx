"""Confirming a tile's labels by the bounds on groups of centres, and whether that pays.

A visit only proves that no other centre is as near as a row's own. The few rows that move or
nearly tie are left to a search among all centres, whose scores renew all their bounds.
"""

from libc.math cimport INFINITY

from .data cimport BY_COST, Data
from .forms cimport FLOAT_FORM, Desk, Screen, least_cost, prepare
from .frame cimport lower_bound
from .isa cimport TILE, Ahead, first_rows
from .screen cimport load_tile, rank
from .tuning cimport (
    CHUNK,
    CLEAR_GAIN_PERCENT,
    coming_drift,
    group_cost,
    grouping_cost,
    note_cost,
    pack_cost,
    visit_cost,
)


cdef uint64_t confirm(
    const Groups* groups, int thread, Visit* visit, Upcoming upcoming
) noexcept nogil:
    """Return the rows that need a search, and renew the upper and lower bounds of the others."""
    cdef const Screen* screen = groups.screen
    cdef Desk* desk = _load(screen, thread, visit, upcoming)
    visit.ahead = Ahead(
        <const char*>groups.kept.bounds,
        upcoming.row,
        groups.kept.width * sizeof(float),
        sizeof(float),
        <int>min(upcoming.count, TILE),
    )
    cdef int pairs = screen.data.kernels.mark_groups(&desk.full, &groups.kept, visit)
    cdef double cost = pairs * _pair_cost(groups)
    if screen.data.path == BY_COST and cost > visit.count * _renewal_cost(groups):
        return first_rows(visit.count)
    return screen.data.kernels.screen_groups(&desk.full, &groups.kept, visit)


cdef inline Desk* _load(
    const Screen* screen, int thread, Visit* visit, Upcoming upcoming
) noexcept nogil:
    cdef Desk* desk = load_tile(screen, thread, visit.row, visit.count, upcoming)
    prepare(screen, desk, FLOAT_FORM)
    screen.data.kernels.bound_own(
        &desk.full, &screen.forms[FLOAT_FORM].packed, visit.label, visit.upper
    )
    return desk


cdef bint notes_searches(const Groups* groups) noexcept nogil:
    """A search keeps the scores of its first chunk only."""
    return groups.screen.k <= CHUNK


cdef void note_search(const Groups* groups, int thread, const Group* found) noexcept nogil:
    """Renew all bounds of the tile that has just met the centres in `groups.order`."""
    cdef const Screen* screen = groups.screen
    cdef int32_t[TILE] places
    cdef int r
    if not notes_searches(groups):
        return
    for r in range(found.count):
        places[r] = groups.place[found.label[r]]
    screen.data.kernels.note_groups(
        &screen.desks[thread].full, &groups.kept, screen.k, found.row, places
    )


cdef bint plan_visits(
    Groups* groups,
    const int64_t* rows,
    const int32_t* labels,
    int count,
    double pending,
    int64_t updates,
    double to_beat,
) noexcept nogil:
    """Judge from a sample of the `pending` rows whether visits would cost less than `to_beat`.

    The first pass with groups only makes their bounds, so it waits until they would have saved
    what that costs.
    """
    cdef const Screen* screen = groups.screen
    cdef const Data* data = screen.data
    cdef int width = groups.kept.width
    if width == 0 or data.path != BY_COST:
        return width > 0
    cdef double saving = to_beat - pack_cost(data.rows.d)
    saving -= visit_cost(data.rows.d, width, data.kernels.lanes)
    if pending * saving < 10 * TILE * screen.row_cost:  # Not even the sample would pay.
        return False
    cdef Visit sample
    sample.row, sample.label, sample.count = rows, labels, count
    saving -= _foresee(groups, &sample, data.rows.n / pending, updates)
    if groups.passes:
        return saving > 0
    if saving < CLEAR_GAIN_PERCENT * to_beat / 100:
        return False
    groups.forgone += pending * saving
    cdef double outlay = grouping_cost(data.rows.n, data.rows.d, screen.k, width, data.team.size)
    return groups.forgone > outlay + pending * (_renewal_cost(groups) - to_beat)


cdef double _foresee(
    const Groups* groups, Visit* sample, double interval, int64_t updates
) noexcept nogil:
    """The cost of the groups and searches that a row will need, if visited every so many passes.

    A bound lasts until its group has crossed the gap to the row's own centre.
    """
    cdef const Screen* screen = groups.screen
    cdef int32_t ranked = min(screen.k, <int32_t>CHUNK), first = 0, stop, j
    cdef double slowing = coming_drift(updates), pairs = 0, searches = 0, gap, drift
    cdef float least
    cdef int r
    cdef Desk* desk = _load(screen, 0, sample, Upcoming(NULL, 0))
    rank(screen, desk, groups.order, ranked)
    while first < ranked:
        drift = groups.drift[first // groups.size] * interval * slowing
        stop = min(first + groups.size, ranked)
        for r in range(sample.count if drift > 0 else 0):
            least = INFINITY
            for j in range(first, stop):
                if groups.order[j] != sample.label[r]:
                    least = min(least, desk.full.scores[j * TILE + r])
            gap = lower_bound(&screen.frame, least) - sample.upper[r]
            pairs += 1 if gap < drift / 2 else drift / (gap + drift / 2)
        first = stop
    for r in range(sample.count if ranked == screen.k else 0):
        searches += slowing * (desk.scored.leader[r] != sample.label[r])
    pairs *= <double>screen.k / ranked
    return (pairs * _pair_cost(groups) + searches * _renewal_cost(groups)) / sample.count


cdef inline double _pair_cost(const Groups* groups) noexcept nogil:
    """Of one row and one group."""
    cdef const Data* data = groups.screen.data
    return group_cost(data.rows.d, groups.kept.span, data.kernels.lanes)


cdef inline double _renewal_cost(const Groups* groups) noexcept nogil:
    """Of making all of one row's bounds."""
    cdef const Screen* screen = groups.screen
    if not notes_searches(groups):
        return groups.kept.width * _pair_cost(groups)
    return least_cost(screen, screen.k) + note_cost(screen.k, screen.data.kernels.lanes)

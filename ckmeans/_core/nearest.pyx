"""Screen, then settle: the exactly nearest centre for a tile of rows."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .base cimport NOT_FINITE, OK
from .data cimport fetch
from .distances cimport batch_distances
from .frame cimport limit_for, lower_bound, upper_bound
from .isa cimport Batch, first_rows, pop_row
from .pairs cimport Pairs, add_pair, measure_pairs, nearer, start_pairs
from .screen cimport Desk, load_tile, mark, score
from .tuning cimport CHUNK


# The contest among a group's candidates.
cdef struct Contest:
    const Screen* screen
    Group* group
    float rival[TILE]  # below the squared distance to every loser, in frame units
    Pairs pairs


cdef Status search(const Screen* screen, int thread, Group* group) noexcept nogil:
    """Find each row's nearest centre among all, and its bounds."""
    cdef uint64_t unsure = first_rows(group.count)
    cdef Contest contest
    cdef Desk* desk
    cdef int r
    if not screen.enabled or screen.k > CHUNK:
        _forget(group, unsure)
        return improve(screen, thread, group, screen.all_ids, screen.k)
    desk = load_tile(screen, thread, group.row, group.count)
    score(screen, desk, screen.all_ids, screen.k)
    if not desk.in_bytes:
        unsure = screen.data.kernels.conclude(
            &desk.tile, &screen.frame, group.upper, group.lower
        )
        for r in range(group.count):
            group.label[r] = desk.tile.leader[r]
    if not unsure:
        return OK
    _forget(group, unsure)
    _begin(&contest, screen, thread, group)
    _settle(&contest, desk, unsure)
    return _finish(&contest, unsure)


cdef Status improve(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil:
    """Let the listed centres compete with the label and distance that each row has."""
    cdef uint64_t rows = first_rows(group.count)
    cdef int64_t done = 0
    cdef Contest contest
    cdef Desk* desk
    _begin(&contest, screen, thread, group)
    if screen.enabled:
        desk = load_tile(screen, thread, group.row, group.count)
        while done < count:
            score(screen, desk, ids + done, <int>min(count - done, <int64_t>CHUNK))
            _settle(&contest, desk, rows)
            done += CHUNK
    else:
        _measure_all(&contest, ids, count)
    return _finish(&contest, rows)


cdef inline void _forget(Group* group, uint64_t rows) noexcept nogil:
    cdef int r
    while rows:
        r = pop_row(&rows)
        group.label[r] = -1
        group.distance[r] = INFINITY


cdef inline void _begin(
    Contest* contest, const Screen* screen, int thread, Group* group
) noexcept nogil:
    cdef int r
    contest.screen, contest.group = screen, group
    start_pairs(
        &contest.pairs, screen.data, thread, screen.centers, group.row, _judge, contest
    )
    for r in range(TILE):
        contest.rival[r] = INFINITY


cdef void _settle(Contest* contest, Desk* desk, uint64_t rows) noexcept nogil:
    """Measure the centres whose scores could beat the best distance of `rows`.

    The leader goes first: its distance usually rules out all the others.
    """
    cdef const Screen* screen = contest.screen
    cdef Group* group = contest.group
    cdef int32_t[TILE] holder, leader
    cdef float[TILE] limit, rest
    cdef uint64_t left = rows, led = 0, crowded = 0
    cdef int r, j
    for r in range(TILE):
        limit[r] = 0
    while left:
        r = pop_row(&left)
        holder[r], leader[r] = group.label[r], desk.tile.leader[r]
        if desk.tile.best[r] >= limit_for(&screen.frame, group.distance[r]):
            contest.rival[r] = min(contest.rival[r], desk.tile.best[r])
            continue
        led |= 1ULL << r
        if leader[r] != holder[r]:
            add_pair(&contest.pairs, r, leader[r])
    measure_pairs(&contest.pairs)

    while led:
        r = pop_row(&led)
        limit[r] = limit_for(&screen.frame, group.distance[r])
        if desk.tile.second[r] >= limit[r]:
            contest.rival[r] = min(contest.rival[r], desk.tile.second[r])
        else:
            crowded |= 1ULL << r
    if not crowded:
        return

    mark(screen, desk, crowded, limit, rest)
    for j in range(desk.count):
        left = desk.marks[j]
        while left:
            r = pop_row(&left)
            if desk.ids[j] != leader[r] and desk.ids[j] != holder[r]:
                add_pair(&contest.pairs, r, desk.ids[j])
    measure_pairs(&contest.pairs)
    while crowded:
        r = pop_row(&crowded)
        contest.rival[r] = min(contest.rival[r], rest[r])


cdef void _judge(Pairs* pairs) noexcept nogil:
    cdef int i
    for i in range(pairs.count):
        _offer(<Contest*>pairs.context, pairs.lane[i], pairs.center[i], pairs.distance[i])


cdef void _measure_all(Contest* contest, const int32_t* ids, int32_t count) noexcept nogil:
    cdef const Screen* screen = contest.screen
    cdef Group* group = contest.group
    cdef double[TILE] distances
    cdef const double* center
    cdef Batch batch
    cdef int first = 0, size, r
    cdef int32_t j
    while first < group.count:
        size = min(group.count - first, screen.data.batch)
        fetch(screen.data, contest.pairs.thread, group.row + first, size, &batch)
        for j in range(count):
            center = screen.centers + ids[j] * batch.d
            batch_distances(&screen.data.kernels, &batch, center, distances)
            for r in range(size):
                if ids[j] != group.label[first + r]:
                    _offer(contest, first + r, ids[j], distances[r])
        first += size


cdef inline void _offer(
    Contest* contest, int r, int32_t center, double distance
) noexcept nogil:
    cdef Group* group = contest.group
    cdef double loser = distance, scale = contest.screen.frame.scale
    if nearer(distance, center, group.distance[r], group.label[r]):
        loser = group.distance[r]
        group.distance[r], group.label[r] = distance, center
    contest.rival[r] = min(contest.rival[r], <float>(loser * (scale * scale)))


cdef Status _finish(Contest* contest, uint64_t rows) noexcept nogil:
    cdef Group* group = contest.group
    cdef int r
    while rows:
        r = pop_row(&rows)
        if not group.distance[r] < INFINITY:
            return NOT_FINITE
        group.upper[r] = upper_bound(&contest.screen.frame, group.distance[r])
        group.lower[r] = lower_bound(&contest.screen.frame, contest.rival[r])
    return OK

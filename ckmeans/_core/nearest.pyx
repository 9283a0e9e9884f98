"""Screen, then settle: the exactly nearest centre for a tile of rows."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .base cimport NOT_FINITE, OK
from .data cimport fetch
from .distances cimport batch_distances, pair_distances
from .forms cimport BYTE_FORM, Desk
from .frame cimport limit_for, lower_bound, upper_bound
from .isa cimport Batch, Frame, Sieve, Tile, first_rows, pop_row
from .pairs cimport Pairs, add_pair, measure_pairs, nearer, start_pairs
from .rows cimport is_sparse
from .screen cimport load_tile, rank, sift, sift_ranked
from .tuning cimport CHUNK


# The contest among a group's candidates.
cdef struct Contest:
    const Screen* screen
    Group* group
    float rival[TILE]  # below the squared distance to every loser, in frame units
    Pairs pairs


cdef Status search(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil:
    """Find each row's nearest among the listed centres, and its bounds."""
    cdef uint64_t unsure = first_rows(group.count)
    cdef int first = <int>min(count, <int32_t>CHUNK), r
    cdef Contest contest
    if not screen.enabled:
        for r in range(group.count):
            group.label[r], group.distance[r] = -1, INFINITY
        return improve(screen, thread, group, ids, count)
    cdef Desk* desk = load_tile(screen, thread, group.row, group.count, group.upcoming)
    rank(screen, desk, ids, first)
    for r in range(TILE):
        group.label[r] = desk.scored.leader[r]
    if first == count and desk.form < BYTE_FORM:
        unsure = screen.data.kernels.conclude(desk.scored, group.upper, group.lower)
        if not unsure:
            return OK
    _begin(&contest, screen, thread, group)
    cdef uint64_t contested = _measure_leaders(&contest, desk, unsure)
    if contested:
        _set_limits(&contest, &desk.sieve, contested)
        sift_ranked(screen, desk)
        _settle(&contest, desk)
    _screen_chunks(&contest, desk, ids + first, count - first)
    return _finish(&contest, unsure)


cdef void measure_own(
    const Screen* screen, int thread, Group* group, const int32_t* labels
) noexcept nogil:
    """Give the rows these labels, and the distances and upper bounds that go with them."""
    cdef Frame frame = screen.frame
    cdef int r
    pair_distances(
        screen.data, thread, group.row, screen.centers, labels, group.count, group.distance
    )
    for r in range(group.count):
        group.label[r] = labels[r]
    for r in range(group.count):
        group.upper[r] = upper_bound(&frame, group.distance[r])


cdef Status improve(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil:
    """Let the listed centres compete with the label and distance that each row has."""
    cdef Contest contest
    cdef Desk* desk
    _begin(&contest, screen, thread, group)
    if screen.enabled:
        desk = load_tile(screen, thread, group.row, group.count, group.upcoming)
        _screen_chunks(&contest, desk, ids, count)
    else:
        _measure_all(&contest, ids, count)
    return _finish(&contest, first_rows(group.count))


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


cdef uint64_t _measure_leaders(Contest* contest, const Desk* desk, uint64_t rows) noexcept nogil:
    """Measure `rows` against their leaders, and return those that could still do better."""
    cdef Group* group = contest.group
    cdef const Tile* tile = desk.scored
    cdef uint64_t left = rows, contested = 0
    cdef int r
    for r in range(TILE):
        group.distance[r] = INFINITY
    while left:
        r = pop_row(&left)
        add_pair(&contest.pairs, r, group.label[r], True)
    measure_pairs(&contest.pairs)
    while rows:
        r = pop_row(&rows)
        if desk.decided >> r & 1:
            contest.rival[r] = tile.best[r]
        elif tile.second[r] < limit_for(&contest.screen.frame, group.distance[r]):
            contested |= 1ULL << r
        else:
            contest.rival[r] = tile.second[r]
    return contested


cdef void _screen_chunks(
    Contest* contest, Desk* desk, const int32_t* ids, int64_t count
) noexcept nogil:
    cdef int64_t done = 0
    while done < count:
        _set_limits(contest, &desk.sieve, first_rows(contest.group.count))
        sift(contest.screen, desk, ids + done, <int>min(count - done, <int64_t>CHUNK))
        _settle(contest, desk)
        done += CHUNK


cdef void _set_limits(const Contest* contest, Sieve* sieve, uint64_t rows) noexcept nogil:
    cdef Frame frame = contest.screen.frame
    cdef int r
    sieve.rows = rows
    for r in range(contest.group.count):
        sieve.limit[r] = limit_for(&frame, contest.group.distance[r])


cdef void _settle(Contest* contest, const Desk* desk) noexcept nogil:
    """Measure the pairs that came through the sieve, except a row and its present label."""
    cdef int32_t[TILE] holder
    cdef int32_t center
    cdef uint64_t rows
    cdef int hit, r
    memcpy(holder, contest.group.label, sizeof(holder))
    for hit in range(desk.n_hits):
        rows, center = desk.sieve.marks[desk.hits[hit]], desk.ids[desk.hits[hit]]
        while rows:
            r = pop_row(&rows)
            add_pair(&contest.pairs, r, center, center != holder[r])
    measure_pairs(&contest.pairs)
    rows = desk.sieve.rows
    while rows:
        r = pop_row(&rows)
        contest.rival[r] = min(contest.rival[r], desk.sieve.rest[r])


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
    if is_sparse(&screen.data.rows):
        for r in range(group.count):
            for j in range(count):
                add_pair(&contest.pairs, r, ids[j], ids[j] != group.label[r])
            measure_pairs(&contest.pairs)
        return
    while first < group.count:
        size = min(group.count - first, screen.data.batch)
        fetch(screen.data, contest.pairs.thread, group.row + first, size, &batch)
        for j in range(count):
            center = screen.centers + ids[j] * screen.data.pitch
            batch_distances(screen.data, &batch, center, NULL, distances)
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
    """The bounds are found for all rows, in a loop that vectorises, and kept for `rows`."""
    cdef Frame frame = contest.screen.frame
    cdef Group* group = contest.group
    cdef float[TILE] upper, lower
    cdef int r
    for r in range(group.count):
        upper[r] = upper_bound(&frame, group.distance[r])
        lower[r] = lower_bound(&frame, contest.rival[r])
    while rows:
        r = pop_row(&rows)
        if not group.distance[r] < INFINITY:
            return NOT_FINITE
        group.upper[r], group.lower[r] = upper[r], lower[r]
    return OK

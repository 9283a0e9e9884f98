"""The nearest few centres for a tile of rows.

Each row keeps its best so far, whose worst distance is the limit for the screen. Centres come in
random order and in chunks that double, so each chunk leaves about as many candidates as are wanted.
If those are few, the first chunk is a whole one, and its best scores are measured first.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .base cimport NOT_FINITE, OK
from .forms cimport Desk
from .frame cimport limit_for
from .isa cimport TILE, first_rows, pop_row
from .pairs cimport Pairs, add_pair, measure_pairs, nearer, start_pairs
from .random cimport hash_at
from .rows cimport is_sparse
from .screen cimport load_tile, rank, sift, sift_ranked
from .tuning cimport CHUNK


cdef enum:
    FEW = 32  # A row keeps up to so many in order, and more in a heap.
    GROUPS_EACH = 3  # of centres, for each one wanted: that leaves a fifth more candidates


cdef struct Lists:
    int64_t size
    int64_t worst  # its place in a list
    int32_t* labels
    double* distances
    int filled[TILE]  # of a list in order


cdef void order_centers(const Screen* screen, int32_t* ids) noexcept nogil:
    """Shuffle them, as sorted centres would each be a candidate. The order changes no result."""
    cdef int32_t j, other
    for j in range(screen.k):  # The sparse screen takes whole ranges of centres.
        other = j if is_sparse(&screen.data.rows) else hash_at(0, j) % (j + 1)
        ids[j] = j
        ids[j], ids[other] = ids[other], ids[j]


cdef Status search_several(
    const Screen* screen,
    int thread,
    const Group* group,
    const int32_t* ids,
    int32_t wanted,
    int32_t* labels,
    double* distances,
) noexcept nogil:
    """Write `wanted` centres per row, by squared distance and then by index."""
    cdef int64_t done = 0, count, j, r
    cdef Desk* desk = NULL
    cdef Lists lists
    cdef Pairs pairs
    lists.size, lists.worst = wanted, wanted - 1 if wanted <= FEW else 0
    lists.labels, lists.distances = labels, distances
    start_pairs(&pairs, screen.data, thread, screen.centers, group.row, _keep, &lists)
    for r in range(group.count):
        lists.filled[r] = 0
    for j in range(group.count * lists.size):
        labels[j], distances[j] = -1, INFINITY
    if screen.enabled and worth_screening(screen.k, wanted):
        desk = load_tile(screen, thread, group.row, group.count, group.upcoming)
    if desk != NULL and wanted <= FEW:
        done = min(screen.k, <int32_t>CHUNK)
        _meet_likeliest_first(screen, desk, &pairs, ids, <int>done)
    while done < screen.k:
        count = min(max(done, lists.size), <int64_t>CHUNK, screen.k - done)
        if desk != NULL:
            _set_limits(screen, desk, &lists)
            sift(screen, desk, ids + done, <int>count)
        _meet(&pairs, ids + done, count, NULL if desk == NULL else desk.sieve.marks, group.count)
        done += count
    for r in range(group.count):
        if distances[r * wanted + lists.worst] == INFINITY:
            return NOT_FINITE
        if wanted > FEW:
            _sort(labels + r * wanted, distances + r * wanted, wanted)
    return OK


cdef void _meet_likeliest_first(
    const Screen* screen, Desk* desk, Pairs* pairs, const int32_t* ids, int count
) noexcept nogil:
    cdef const Lists* lists = <Lists*>pairs.context
    cdef uint64_t* marks = desk.sieve.marks
    cdef uint64_t[CHUNK] met
    cdef float[TILE] guesses
    cdef int j, r
    rank(screen, desk, ids, count)
    _low_scores(desk.scored.scores, count, desk.full.count, <int>lists.size, guesses)
    desk.sieve.rows = first_rows(desk.full.count)
    for r in range(desk.full.count):  # With the margin, most rows need no second round.
        guesses[r] = desk.sieve.limit[r] = max(guesses[r] * <float>1.002, screen.frame.tiny)
    screen.data.kernels.sift(desk.scored, count, &desk.sieve)
    _meet(pairs, ids, count, marks, 0)
    memcpy(met, marks, count * sizeof(uint64_t))
    _set_limits(screen, desk, lists)
    for r in range(desk.full.count):
        desk.sieve.rows &= ~(<uint64_t>(desk.sieve.limit[r] <= guesses[r]) << r)
    sift_ranked(screen, desk)
    for j in range(count):
        marks[j] &= ~met[j]
    _meet(pairs, ids, count, marks, 0)


cdef void _low_scores(
    const float* scores, int count, int rows, int wanted, float* out
) noexcept nogil:
    """For each row, a score that `wanted` centres reach: rank the best of each group of them."""
    cdef int groups = min(GROUPS_EACH * wanted, count), group, j, r
    cdef float[FEW][TILE] lowest
    cdef float[TILE] best
    cdef float a, b
    for group in range(groups):
        memcpy(best, scores + group * TILE, rows * sizeof(float))
        for j in range(1, (count - group - 1) // groups + 1):
            for r in range(rows):
                a, b = best[r], scores[(group + j * groups) * TILE + r]
                best[r] = a if a < b else b
        for j in range(min(group, wanted)):
            for r in range(rows):
                a, b = lowest[j][r], best[r]
                lowest[j][r], best[r] = a if a < b else b, a if a > b else b
        if group < wanted:
            memcpy(lowest[group], best, rows * sizeof(float))
    memcpy(out, lowest[wanted - 1], rows * sizeof(float))


cdef void _set_limits(const Screen* screen, Desk* desk, const Lists* lists) noexcept nogil:
    cdef const double* worst = lists.distances + lists.worst
    cdef int r
    desk.sieve.rows = first_rows(desk.full.count)
    for r in range(desk.full.count):
        desk.sieve.limit[r] = limit_for(&screen.frame, worst[r * lists.size])


cdef void _meet(
    Pairs* pairs, const int32_t* ids, int64_t count, const uint64_t* marks, int n_rows
) noexcept nogil:
    """Measure each centre against the rows that it has marked, or without marks, the first ones."""
    cdef uint64_t rows
    cdef int64_t j
    for j in range(count):
        rows = first_rows(n_rows) if marks == NULL else marks[j]
        while rows:
            add_pair(pairs, pop_row(&rows), ids[j], True)
    measure_pairs(pairs)


cdef void _keep(Pairs* pairs) noexcept nogil:
    cdef Lists* lists = <Lists*>pairs.context
    cdef int64_t size = lists.size, worst = lists.worst
    cdef int32_t* labels
    cdef double* distances
    cdef int i, r
    for i in range(pairs.count):
        r = pairs.lane[i]
        labels, distances = lists.labels + r * size, lists.distances + r * size
        if not nearer(pairs.distance[i], pairs.center[i], distances[worst], labels[worst]):
            continue
        if size <= FEW:
            _insert(labels, distances, lists.filled[r], pairs.center[i], pairs.distance[i])
            lists.filled[r] += lists.filled[r] < worst
        else:
            _replace_top(labels, distances, size, pairs.center[i], pairs.distance[i])


cdef inline void _insert(
    int32_t* labels, double* distances, int64_t at, int32_t label, double distance
) noexcept nogil:
    while at > 0 and distance <= distances[at - 1]:
        if distance == distances[at - 1] and label > labels[at - 1]:
            break
        labels[at], distances[at] = labels[at - 1], distances[at - 1]
        at -= 1
    labels[at], distances[at] = label, distance


cdef void _replace_top(
    int32_t* labels, double* distances, int64_t size, int32_t label, double distance
) noexcept nogil:
    cdef int64_t at = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += nearer(
                distances[child], labels[child], distances[child + 1], labels[child + 1]
            )
        if not nearer(distance, label, distances[child], labels[child]):
            break
        labels[at], distances[at] = labels[child], distances[child]
        at, child = child, 2 * child + 1
    labels[at], distances[at] = label, distance


cdef void _sort(int32_t* labels, double* distances, int64_t size) noexcept nogil:
    cdef int32_t label
    cdef double distance
    cdef int64_t last
    for last in range(size - 1, 0, -1):
        label, distance = labels[last], distances[last]
        labels[last], distances[last] = labels[0], distances[0]
        _replace_top(labels, distances, last, label, distance)

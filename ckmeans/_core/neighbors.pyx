"""The nearest few centres for a tile of rows.

Each row keeps its best so far in a heap, whose worst distance is the limit for the
screen. Centres come in random order and in chunks that double, so each chunk leaves
about as many candidates as the heap holds.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from .base cimport NOT_FINITE, OK
from .forms cimport Desk
from .frame cimport limit_for
from .isa cimport first_rows, pop_row
from .pairs cimport Pairs, add_pair, measure_pairs, nearer, start_pairs
from .random cimport hash_at
from .screen cimport load_tile, sift
from .tuning cimport CHUNK


cdef struct Heaps:
    int64_t size
    int32_t* labels
    double* distances


cdef void shuffle_centers(int32_t* ids, int32_t k) noexcept nogil:
    """Sorted centres would each be a candidate. The order changes no result."""
    cdef int32_t j, other
    for j in range(k):
        other = hash_at(0, j) % (j + 1)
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
    cdef Heaps heaps = Heaps(wanted, labels, distances)
    cdef uint64_t everyone = first_rows(group.count), rows
    cdef int64_t done = 0, count, j, r
    cdef Desk* desk = NULL
    cdef Pairs pairs
    start_pairs(&pairs, screen.data, thread, screen.centers, group.row, _keep, &heaps)
    for j in range(group.count * heaps.size):
        labels[j], distances[j] = -1, INFINITY
    if screen.enabled:
        desk = load_tile(screen, thread, group.row, group.count, group.upcoming)
    while done < screen.k:
        count = min(max(done, heaps.size), <int64_t>CHUNK, screen.k - done)
        if desk != NULL:
            desk.sieve.rows = everyone
            for r in range(group.count):
                desk.sieve.limit[r] = limit_for(&screen.frame, distances[r * wanted])
            sift(screen, desk, ids + done, <int>count)
        for j in range(count):
            rows = everyone if desk == NULL else desk.sieve.marks[j]
            while rows:
                add_pair(&pairs, pop_row(&rows), ids[done + j], True)
        measure_pairs(&pairs)
        done += count
    for r in range(group.count):
        if distances[r * wanted] == INFINITY:
            return NOT_FINITE
        _sort(labels + r * wanted, distances + r * wanted, wanted)
    return OK


cdef void _keep(Pairs* pairs) noexcept nogil:
    cdef Heaps heaps = (<Heaps*>pairs.context)[0]
    cdef int32_t* labels
    cdef double* distances
    cdef int i
    for i in range(pairs.count):
        labels = heaps.labels + pairs.lane[i] * heaps.size
        distances = heaps.distances + pairs.lane[i] * heaps.size
        if nearer(pairs.distance[i], pairs.center[i], distances[0], labels[0]):
            _replace_top(labels, distances, heaps.size, pairs.center[i], pairs.distance[i])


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

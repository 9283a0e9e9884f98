"""Each centre's nearest centres.

A row within u of its centre is nearer to it than to any centre more than 2 u from it. In
few dimensions that leaves a handful, whatever k is (Newling and Fleuret, Fast k-means with
accurate bounds, 2016).
"""

from libc.math cimport INFINITY

from .assign cimport assign
from .base cimport OK, ceil_div, take
from .convert cimport FLOAT64, Chunk
from .data cimport BY_COST, NEARBY
from .distances cimport distance_between
from .forms cimport FLOAT_FORM, form_cost
from .frame cimport lower_bound
from .isa cimport DOWN, TILE
from .rows cimport array_rows, is_sparse
from .tuning cimport NEARBY_ENTRIES, SORT_NS, exact_cost, pack_cost


cdef enum:
    STEP = 6  # lists are cut at whole blocks of the screen
    LONGEST = 16 * STEP + 1


cdef Status nearest_centers(
    const Data* data, const double* centers, int32_t k, int32_t count, int32_t* ids, double* squares
) noexcept nogil:
    """`assign`, with the centres as the rows."""
    cdef Chunk first = Chunk(<const char*>centers, data.pitch * sizeof(double), 0, FLOAT64, False)
    cdef Data rows = data[0]
    rows.rows, rows.cosine = array_rows(first, sizeof(double), k, data.rows.d), False
    # These tiles come on top of the memory plan, and need no staging.
    rows.has_tiles &= data.team.size * TILE * 10.0 * data.rows.d <= data.spare_bytes
    rows.batch = TILE
    return assign(&rows, centers, k, count, ids, squares)


cdef void open_nearby(Nearby* nearby, const Screen* screen, Arena* arena) noexcept nogil:
    cdef int64_t k = screen.k, capacity = min(k // 3, NEARBY_ENTRIES // k, <int64_t>LONGEST)
    nearby.screen = screen
    if is_sparse(&screen.data.rows):
        capacity = 0
    elif screen.data.path == NEARBY and k > 1:
        capacity = min(k, 2 * STEP + 1)
    elif screen.data.path != BY_COST or not _pays(nearby, STEP + 1, screen.data.rows.n):
        capacity = 0
    nearby.capacity = nearby.size = <int32_t>capacity
    nearby.ids = <int32_t*>take(arena, k * capacity, sizeof(int32_t))
    nearby.distances = <double*>take(arena, k * capacity, sizeof(double))


cdef bint _pays(const Nearby* nearby, int64_t size, double rows) noexcept nogil:
    return size <= nearby.screen.k // 3 and _cost(nearby, size, rows) < nearby.screen.row_cost


cdef double _cost(const Nearby* nearby, int64_t size, double rows) noexcept nogil:
    """Of each of so many rows, with lists of this size. Making those counts twice."""
    cdef const Screen* screen = nearby.screen
    cdef int64_t d = screen.data.rows.d
    cdef double making = screen.k * (screen.row_cost + (4 * size + SAMPLE) * (exact_cost(d) + 10))
    cdef double using = SORT_NS + pack_cost(d) + form_cost(&screen.forms[FLOAT_FORM], size)
    return using + 2 * making / rows


cdef double plan_nearby(
    Nearby* nearby, const int32_t* labels, const float* upper, int count, double pending
) noexcept nogil:
    """Choose a size that serves most of a sample of the `pending` rows, and return their cost.

    That is per row, and infinite if no size pays.
    """
    cdef int32_t longest = 0, needed
    cdef int unserved = 0, i
    if nearby.capacity == 0:
        return INFINITY
    if nearby.screen.data.path == NEARBY:
        return 0
    for i in range(count):
        needed = _count_within(nearby, labels[i], 2 * upper[i])
        if needed < nearby.capacity:
            longest = max(longest, needed)
        else:
            unserved += 1
            if 3 * unserved > count:
                return INFINITY
    nearby.size = <int32_t>min(STEP * ceil_div(longest + STEP // 2, STEP) + 1, nearby.capacity)
    if count == 0 or not _pays(nearby, nearby.size, pending):
        return INFINITY
    return _cost(nearby, nearby.size, pending) + nearby.screen.row_cost * unserved / count


cdef int32_t _count_within(const Nearby* nearby, int32_t center, float reach) noexcept nogil:
    """Count the centres within `reach` of one, up to the capacity."""
    cdef const Screen* screen = nearby.screen
    cdef const double* point = screen.centers + center * screen.data.pitch
    cdef const double* other
    cdef double limit = (reach / screen.frame.scale) ** 2
    cdef int64_t d = screen.data.rows.d, j
    cdef int32_t count = 0
    for j in range(screen.k):
        other = screen.centers + j * screen.data.pitch
        count += distance_between(&screen.data.kernels, other, point, d) <= limit
        if count == nearby.capacity:
            break
    return count


cdef Status find_nearby(Nearby* nearby, Drift* drifts) noexcept nogil:
    """Make the lists, and tell `drifts` which centres are near each cluster."""
    cdef const Screen* screen = nearby.screen
    cdef int32_t j, place, other
    cdef Status status = nearest_centers(
        screen.data, screen.centers, screen.k, nearby.size, nearby.ids, nearby.distances
    )
    for j in range(screen.k if status == OK else 0):
        drifts[j].near = 0
        for place in range(nearby.size - 1):
            other = nearby.ids[j * nearby.size + place]
            drifts[j].near = max(drifts[j].near, drifts[other].own if other != j else 0)
        drifts[j].reach = _reach(nearby, j, nearby.size - 1)
        drifts[j].clearance = _reach(nearby, j, 1)
    return status


cdef inline float _reach(const Nearby* nearby, int32_t center, int32_t place) noexcept nogil:
    """No centre from this place in the list on, or outside it, is nearer than this."""
    cdef double distance = nearby.distances[<int64_t>center * nearby.size + place]
    cdef double scale = nearby.screen.frame.scale
    return lower_bound(&nearby.screen.frame, <float>(distance * (scale * scale))) * DOWN


cdef int32_t centers_within(
    const Nearby* nearby, int32_t center, float upper, float* beyond
) noexcept nogil:
    """Return how much of a list rows within `upper` need, and how far away the rest are."""
    cdef int32_t count = 0
    beyond[0] = 0
    while beyond[0] <= 2 * upper and count < nearby.size - 1:
        count = min(count + STEP, nearby.size - 1)
        beyond[0] = _reach(nearby, center, count)
    return count

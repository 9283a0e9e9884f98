from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .isa cimport TILE
from .screen cimport Upcoming
from .forms cimport Screen


# Up to a tile of rows, and the nearest centre found for each.
cdef struct Group:
    const int64_t* row
    int count
    Upcoming upcoming
    int32_t label[TILE]
    double distance[TILE]  # squared, by the definition; a `search` with a screen does not keep it
    float upper[TILE]  # bounds the distance to that centre, in frame units
    float lower[TILE]  # bounds the distance to every other centre searched


cdef inline void start_group(Group* group, const int64_t* rows, int64_t count) noexcept nogil:
    """Take the first tile of a list."""
    group.row = rows
    group.count = <int>min(count, <int64_t>TILE)
    group.upcoming = Upcoming(rows + group.count, count - group.count)


cdef Status search(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil
cdef void measure_own(
    const Screen* screen, int thread, Group* group, const int32_t* labels
) noexcept nogil
cdef Status improve(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil

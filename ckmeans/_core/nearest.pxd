from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .isa cimport TILE
from .screen cimport Screen


# Up to a tile of rows, and the nearest centre found for each.
cdef struct Group:
    int count
    int64_t row[TILE]
    int32_t label[TILE]
    double distance[TILE]  # squared, by the definition; `search` does not keep it
    float upper[TILE]  # bounds the distance to that centre, in frame units
    float lower[TILE]  # bounds the distance to every other centre searched


cdef Status search(const Screen* screen, int thread, Group* group) noexcept nogil
cdef Status improve(
    const Screen* screen, int thread, Group* group, const int32_t* ids, int32_t count
) noexcept nogil

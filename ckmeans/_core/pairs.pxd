# A queue of (row, centre) pairs that a screen could not rule out. They are measured a
# batch at a time and handed to `consume`.

from libc.stdint cimport int32_t, int64_t

from .data cimport Data
from .distances cimport pair_distances
from .isa cimport TILE


cdef struct Pairs:
    const Data* data
    int thread
    const double* centers
    const int64_t* tile_rows
    void (*consume)(Pairs* pairs) noexcept nogil
    void* context

    int count
    int lane[TILE]  # the row's place in its tile
    int64_t row[TILE]
    int32_t center[TILE]
    double distance[TILE]


cdef inline void start_pairs(
    Pairs* pairs,
    const Data* data,
    int thread,
    const double* centers,
    const int64_t* tile_rows,
    void (*consume)(Pairs* pairs) noexcept nogil,
    void* context,
) noexcept nogil:
    pairs.data, pairs.thread, pairs.centers = data, thread, centers
    pairs.tile_rows, pairs.consume, pairs.context = tile_rows, consume, context
    pairs.count = 0


cdef inline void add_pair(Pairs* pairs, int lane, int32_t center, bint wanted) noexcept nogil:
    """`wanted` spares the caller a branch that the processor could not predict."""
    cdef int at = pairs.count
    pairs.lane[at], pairs.row[at], pairs.center[at] = lane, pairs.tile_rows[lane], center
    pairs.count = at + wanted
    if pairs.count == TILE:
        measure_pairs(pairs)


cdef inline void measure_pairs(Pairs* pairs) noexcept nogil:
    pair_distances(
        pairs.data,
        pairs.thread,
        pairs.row,
        pairs.centers,
        pairs.center,
        pairs.count,
        pairs.distance,
    )
    pairs.consume(pairs)
    pairs.count = 0


cdef inline bint nearer(
    double distance, int32_t center, double other_distance, int32_t other
) noexcept nogil:
    """The order of centres for a row: by distance, then by index."""
    return (distance < other_distance) | ((distance == other_distance) & (center < other))

"""Finding the clusters that have much error, and starting a second centre in one."""

from .base cimport OK, Arena, ceil_div, new_arena, release, status_of, take
from .centers cimport round_center
from .data cimport read_row, tile_weights
from .distances cimport own_distances, pair_distances
from .isa cimport TILE

cdef double NUDGE = 1.0 / 64  # of the way from the centre to the row
cdef double OUTLYING = 16


cdef Status measure_spreads(
    Data* data, const double* centers, int32_t k, const int32_t* labels, Spread* spreads
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef double* distances = <double*>take(&arena, data.rows.n, sizeof(double))
    cdef Status status = status_of(&arena) or own_distances(data, centers, k, labels, distances)
    cdef double[TILE] weights
    cdef Spread* spread
    cdef int64_t tile, r, j
    cdef double distance
    for j in range(k):
        spreads[j].error = spreads[j].weight = 0
        for r in range(FAR_ROWS):
            spreads[j].row[r], spreads[j].distance[r] = -1, 0
    for tile in range(ceil_div(data.rows.n, TILE) if status == OK else 0):
        for r in range(tile_weights(data, tile, weights)):
            spread = &spreads[labels[tile * TILE + r]]
            distance = distances[tile * TILE + r]
            spread.error += weights[r] * distance
            spread.weight += weights[r]
            if distance > spread.distance[r % FAR_ROWS] and weights[r] > 0:
                spread.distance[r % FAR_ROWS], spread.row[r % FAR_ROWS] = distance, tile * TILE + r
    release(&arena)
    return status


cdef void nudge_center(
    const Data* data, int64_t row, const double* center, double typical, double* out
) noexcept nogil:
    """Make a centre next to `center`, on the row's side, which takes about half of the cluster.

    In many dimensions the row itself would attract no other. It serves where it is so far beyond
    the `typical` squared distance that it may have a group of its own, or rounding undoes the
    nudge.
    """
    cdef double before, after
    cdef int64_t t
    read_row(data, 0, row, out)
    for t in range(data.rows.d):
        out[t] = center[t] + NUDGE * (out[t] - center[t])
    round_center(data, out)
    pair_distances(data, 0, &row, center, NULL, 1, &before)
    pair_distances(data, 0, &row, out, NULL, 1, &after)
    if before > OUTLYING * typical or not after < before:
        read_row(data, 0, row, out)
        round_center(data, out)

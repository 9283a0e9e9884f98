"""One step of k-means for some rows, with a result that merges with those of other rows."""

from libc.math cimport isfinite
from libc.string cimport memset

from .assign cimport assign
from .base cimport NOT_FINITE, OK, Arena, ceil_div, new_arena, release, status_of, take
from .data cimport tile_weights
from .distances cimport inertia
from .isa cimport TILE
from .moves cimport Moves, new_moves
from .sums cimport Sums, open_sums, read_means, sum_afresh, tally_of


cdef Status step(
    Data* data, const double* centers, int32_t* labels, double* distances, Summary* summary
) noexcept nogil:
    """Label the rows, and summarise them. `distances`, which are squared, may be NULL."""
    cdef Status status = assign(data, centers, summary.k, 1, labels, distances) or summarize(
        data, labels, summary
    )
    if distances == NULL:
        return status or inertia(data, centers, summary.k, labels, &summary.inertia)
    return status or weigh_distances(data, distances, &summary.inertia)


cdef Status weigh_distances(
    const Data* data, const double* distances, double* total
) noexcept nogil:
    cdef double[TILE] weights
    cdef int64_t tile, r
    total[0] = 0
    for tile in range(ceil_div(data.rows.n, TILE)):
        for r in range(tile_weights(data, tile, weights)):
            total[0] += weights[r] * distances[tile * TILE + r]
    return OK if isfinite(total[0]) else NOT_FINITE


cdef Status summarize(Data* data, const int32_t* labels, Summary* summary) noexcept nogil:
    """Fill in all but the inertia. Rows labelled -1 are left out."""
    cdef Arena arena = new_arena()
    cdef Moves moves = new_moves(&data.rows, data.team.size, &arena)
    cdef Sums sums
    cdef int32_t j
    cdef Status status = open_sums(&sums, data, summary.k, labels, &moves, &arena)
    if status == OK:
        memset(sums.stale, True, summary.k)
        status = sum_afresh(&sums) or read_means(&sums, summary.means, summary.weights)
    for j in range(summary.k if status == OK else 0):
        summary.sizes[j] = tally_of(&sums, j).rows
    release(&arena)
    return status


cdef Status cluster_means(
    Data* data, const int32_t* labels, int32_t k, double* centers
) noexcept nogil:
    """`summarize`, for the means alone."""
    cdef Arena arena = new_arena()
    cdef double* weights = <double*>take(&arena, k, sizeof(double))
    cdef Summary summary = Summary(k, centers, weights, <int64_t*>take(&arena, k, 8), 0)
    cdef Status status = status_of(&arena) or summarize(data, labels, &summary)
    release(&arena)
    return status

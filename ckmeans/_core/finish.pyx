"""Completing a result from centres that were found without labelling every row."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from .assign cimport assign
from .base cimport OK, Arena, ceil_div, new_arena, release, status_of, take
from .centers cimport read_center, round_center
from .data cimport tile_weights
from .distances cimport inertia
from .farthest cimport FarRow, farthest_rows
from .isa cimport TILE


cdef Status label_all(Data* data, int32_t k, int32_t* labels, Result* result) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef int64_t* weighted = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef Status status = status_of(&arena) or _label(data, k, labels, weighted, result)
    release(&arena)
    return status


cdef Status label_and_fill(
    Data* data, int32_t k, const double* pinned, int32_t* labels, Result* result
) noexcept nogil:
    """Also move empty clusters to the farthest rows, but those whose `pinned`, if given, is > 0."""
    cdef Arena arena = new_arena()
    cdef int64_t* weighted = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef int64_t* empty = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef FarRow* far = <FarRow*>take(&arena, k, sizeof(FarRow))
    cdef Status status = status_of(&arena) or _label(data, k, labels, weighted, result)
    cdef int64_t count, j
    cdef Result before
    while status == OK:
        count, before = 0, result[0]
        for j in range(k):
            empty[count] = j
            count += weighted[j] == 0 and (pinned == NULL or pinned[j] == 0)
        if count:
            status = farthest_rows(data, result.centers, labels, far, &count)
        if status != OK or count == 0:
            break
        for j in range(count):
            read_center(data, 0, far[j].row, result.centers + empty[j] * data.pitch)
            round_center(data, result.centers + empty[j] * data.pitch)
        status = _label(data, k, labels, weighted, result)
        if result.inertia >= before.inertia and result.n_empty >= before.n_empty:
            break
    release(&arena)
    return status


cdef Status _label(
    Data* data, int32_t k, int32_t* labels, int64_t* weighted, Result* result
) noexcept nogil:
    """`weighted` gets each cluster's rows of positive weight."""
    cdef double[TILE] weights
    cdef int64_t tile, r
    cdef Status status = assign(data, result.centers, k, 1, labels, NULL)
    memset(result.sizes, 0, k * sizeof(int64_t))
    memset(weighted, 0, k * sizeof(int64_t))
    for tile in range(ceil_div(data.rows.n, TILE) if status == OK else 0):
        for r in range(tile_weights(data, tile, weights)):
            result.sizes[labels[tile * TILE + r]] += 1
            weighted[labels[tile * TILE + r]] += weights[r] > 0
    result.n_empty = 0
    for r in range(k):
        result.n_empty += weighted[r] == 0
    return status or inertia(data, result.centers, k, labels, &result.inertia)

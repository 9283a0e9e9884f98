"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000), for the rows asked about.

Neighbours come from the rows of positive weight, or from a sample if there are many.
"""

from libc.math cimport NAN, isnan, sqrt
from libc.stdlib cimport bsearch, qsort

from .assign cimport assign
from .base cimport OK, ascending, clamp, status_of, take
from .centers cimport read_center
from .data cimport subset_of
from .isa cimport TILE
from .urn cimport draw_distinct


cdef enum:
    MOST_ROWS = 1 << 14
    MOST_VALUES = 1 << 21  # 16 MiB, and about as much again when packed
    MOST_PAIRS = 1 << 17  # in one batch's neighbourhoods


cdef Status open_outliers(
    Outliers* outliers, Urn* urn, Random* random, int64_t n_neighbors, Arena* arena
) noexcept nogil:
    """This resets the urn's masses."""
    cdef int64_t n = urn.data.rows.n, d = urn.data.pitch, i
    n_neighbors = min(n_neighbors, n - 1)
    cdef int64_t size = min(max(clamp(MOST_VALUES // d, 1, MOST_ROWS), 2 * n_neighbors + 2), n)
    outliers.data = urn.data
    outliers.batch = <int>clamp(MOST_PAIRS // (n_neighbors + 1), 1, 8 * TILE)
    outliers.rows = <int64_t*>take(arena, size, sizeof(int64_t))
    outliers.points = <double*>take(arena, size * d, sizeof(double))
    outliers.radius = <double*>take(arena, size, sizeof(double))
    outliers.reach = <double*>take(arena, size, sizeof(double))
    for i in range(3):
        outliers.rings[i] = Neighborhoods(
            row=<int64_t*>take(arena, outliers.batch, sizeof(int64_t)),
            ids=<int32_t*>take(arena, outliers.batch * (n_neighbors + 1), sizeof(int32_t)),
            distances=<double*>take(arena, outliers.batch * (n_neighbors + 1), sizeof(double)),
            wanting=<int32_t*>take(arena, outliers.batch, sizeof(int32_t)),
        )
    cdef Status status = status_of(arena) or draw_distinct(urn, random, outliers.rows, 0, size)
    if status != OK:
        return status
    while size > 1 and outliers.rows[size - 1] == outliers.rows[0]:  # too few have weight
        size -= 1
    qsort(outliers.rows, size, sizeof(int64_t), ascending)
    outliers.size, outliers.n_neighbors = <int32_t>size, <int32_t>min(n_neighbors, size - 1)
    for i in range(size):
        read_center(urn.data, 0, outliers.rows[i], outliers.points + i * d)
        outliers.radius[i] = outliers.reach[i] = NAN
    return OK


cdef Status outlier_factors(
    Outliers* outliers, const int64_t* rows, int count, double* factors
) noexcept nogil:
    """For at most `outliers.batch` rows. Equal densities have the ratio 1, even if infinite."""
    cdef Neighborhoods* ring = &outliers.rings[0]
    cdef int64_t m = outliers.n_neighbors, i, j
    cdef double reach, other
    for i in range(count):
        ring.row[i], factors[i] = rows[i], 0
    if m == 0:
        return OK
    cdef Status status = (
        _find(outliers, ring, count)
        or _require(outliers, outliers.radius, ring.ids, count * m)
        or _require(outliers, outliers.reach, ring.ids, count * m)
    )
    for i in range(count if status == OK else 0):
        reach = _mean_reach(outliers, ring, i)
        for j in range(m):
            other = outliers.reach[ring.ids[i * m + j]]
            factors[i] += 1 if reach == other else reach / other
        factors[i] /= m
    return status


cdef Status _find(const Outliers* outliers, Neighborhoods* ring, int count) noexcept nogil:
    """Fill in each row's n_neighbors, itself left out, and the distances to them."""
    cdef int64_t m = outliers.n_neighbors, i, j, source
    cdef Data queries = subset_of(outliers.data, ring.row, count, NULL)
    cdef Status status = assign(
        &queries, outliers.points, outliers.size, <int32_t>m + 1, ring.ids, ring.distances
    )
    for i in range(count if status == OK else 0):
        # A reference row comes first among its own neighbours, or an identical row does.
        source = i * (m + 1) + (
            bsearch(&ring.row[i], outliers.rows, outliers.size, sizeof(int64_t), ascending) != NULL
        )
        for j in range(m):
            ring.ids[i * m + j] = ring.ids[source + j]
            ring.distances[i * m + j] = sqrt(ring.distances[source + j])
    return status


cdef Status _require(
    Outliers* outliers, double* values, const int32_t* ids, int64_t count
) noexcept nogil:
    """Compute the radius or the reach of those listed reference rows that lack it."""
    cdef bint of_reach = values == outliers.reach
    cdef Neighborhoods* ring = &outliers.rings[1 if of_reach else 2]
    cdef int64_t m = outliers.n_neighbors, done = 0
    cdef Status status = OK
    cdef int size, i
    while done < count and status == OK:
        size = 0
        while done < count and size < outliers.batch:
            if isnan(values[ids[done]]):
                values[ids[done]] = 0  # so that it is listed once
                ring.wanting[size], ring.row[size] = ids[done], outliers.rows[ids[done]]
                size += 1
            done += 1
        if size > 0:
            status = _find(outliers, ring, size)
        if of_reach:
            status = status or _require(outliers, outliers.radius, ring.ids, size * m)
        for i in range(size if status == OK else 0):
            values[ring.wanting[i]] = (
                _mean_reach(outliers, ring, i) if of_reach else ring.distances[i * m + m - 1]
            )
    return status


cdef double _mean_reach(
    const Outliers* outliers, const Neighborhoods* ring, int64_t i
) noexcept nogil:
    cdef int64_t m = outliers.n_neighbors, j
    cdef double total = 0
    for j in range(i * m, (i + 1) * m):
        total += max(ring.distances[j], outliers.radius[ring.ids[j]])
    return total / m

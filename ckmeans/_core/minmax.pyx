"""Min-max seeding (Gonzalez, 1985), and ROBIN (Al Hasan et al., 2009), which skips outliers.

A row's mass in the urn is its squared distance to the nearest centre, or 0 once it is
rejected. Masses only fall. So the choice can go on within a pool of the heaviest rows, with
no pass over X, for as long as the pool's best outweighs the last row that entered it.
"""

from libc.math cimport NAN, isnan

from .assign cimport lower_distances
from .base cimport OK, Arena, ceil_div, new_arena, release, status_of, take
from .centers cimport read_center
from .data cimport Data, distance_cost
from .distances cimport pair_distances
from .farthest cimport FarRow, farther_first, heaviest_rows
from .isa cimport TILE
from .outliers cimport outlier_factors
from .team cimport parallel_for


cdef enum:
    POOL = 2048
    POOL_EACH = 64  # rows for each centre that is wanted, if none can be rejected
    PATIENCE = 1 << 14  # rejections, after which only the reference rows are judged


cdef struct Pool:
    Data* data
    double* mass
    int64_t size
    int64_t rejected  # so far
    FarRow bar  # the last to enter, as it was then; weightless if all rows are in the pool
    FarRow entries[POOL]
    int64_t row[POOL]
    double factor[POOL]  # NaN until needed


cdef Status farthest_first(
    Urn* urn,
    Outliers* outliers,
    double max_factor,
    int64_t* rows,
    double* centers,
    int32_t* count,
    int32_t k,
) noexcept nogil:
    """Extend `count` centres, whose masses the urn holds, towards k while any row has mass.

    Rows whose outlier factor exceeds `max_factor` are rejected, unless `outliers` is NULL.
    """
    cdef Arena arena = new_arena()
    cdef Pool* pool = <Pool*>take(&arena, 1, sizeof(Pool))
    cdef int64_t pitch = urn.data.pitch, best
    cdef Status status = status_of(&arena)
    cdef int32_t before
    if status == OK:
        pool.rejected = 0
    while status == OK and count[0] < k:
        before = count[0]
        if pool.rejected > PATIENCE:
            _keep_references(urn, outliers)
            pool.rejected = 0
        status = _fill(pool, urn, POOL if outliers != NULL else POOL_EACH * (k - <int64_t>before))
        if status != OK or pool.size == 0:
            break
        while status == OK and count[0] < k:
            status = _choose(pool, outliers, max_factor, &best)
            if status != OK or best < 0:
                break
            rows[count[0]] = pool.row[best]
            read_center(urn.data, 0, pool.row[best], centers + count[0] * pitch)
            status = _lower(pool, centers + count[0] * pitch)
            count[0] += 1
        if status == OK and before < count[0] < k:
            status = lower_distances(
                urn.data, centers + before * pitch, count[0] - before, urn.mass
            )
    release(&arena)
    return status


cdef void _keep_references(Urn* urn, const Outliers* outliers) noexcept nogil:
    cdef int64_t i = 0, row
    for row in range(urn.data.rows.n):
        if i < outliers.size and outliers.rows[i] == row:
            i += 1
        else:
            urn.mass[row] = 0


cdef Status _fill(Pool* pool, Urn* urn, int64_t wanted) noexcept nogil:
    cdef int64_t size = min(wanted, <int64_t>POOL), i
    pool.data, pool.mass, pool.size = urn.data, urn.mass, size
    cdef Status status = heaviest_rows(urn.data, urn.mass, pool.entries, &pool.size)
    for i in range(pool.size if status == OK else 0):
        pool.row[i], pool.factor[i] = pool.entries[i].row, NAN
    pool.bar = pool.entries[size - 1] if pool.size == size else FarRow(0, -1, 0, 0)
    return status


cdef Status _choose(Pool* pool, Outliers* outliers, double max_factor, int64_t* out) noexcept nogil:
    """Find the heaviest acceptable row, or -1 if it may lie outside the pool."""
    cdef Status status = OK
    cdef int64_t best, i
    while status == OK:
        best = 0
        for i in range(1, pool.size):
            if pool.entries[i].distance >= pool.entries[best].distance:
                best = i if farther_first(&pool.entries[i], &pool.entries[best]) < 0 else best
        out[0] = best if farther_first(&pool.entries[best], &pool.bar) <= 0 else -1
        if out[0] < 0 or outliers == NULL or pool.factor[best] <= max_factor:
            break
        status = _judge(pool, outliers, max_factor, best)
    return status


cdef Status _judge(Pool* pool, Outliers* outliers, double max_factor, int64_t first) noexcept nogil:
    """Judge a row, and with it the next ones that are nearly as heavy."""
    cdef double least = 0.9 * pool.entries[first].distance
    cdef int64_t[TILE] places, rows
    cdef double[TILE] factors
    cdef int64_t i
    cdef int count = 1
    places[0], rows[0] = first, pool.row[first]
    for i in range(first + 1, pool.size):
        if count == min(outliers.batch, <int>TILE):
            break
        if isnan(pool.factor[i]) and pool.entries[i].distance >= least:
            places[count], rows[count] = i, pool.row[i]
            count += 1
    cdef Status status = outlier_factors(outliers, rows, count, factors)
    for i in range(count if status == OK else 0):
        pool.factor[places[i]] = factors[i]
        if not factors[i] <= max_factor:
            pool.entries[places[i]].distance = pool.mass[rows[i]] = 0
            pool.rejected += 1
    return status


cdef struct Lowering:
    Pool* pool
    const double* center


cdef Status _lower(Pool* pool, const double* center) noexcept nogil:
    cdef Lowering job = Lowering(pool, center)
    cdef double cost = pool.size * distance_cost(pool.data)
    return parallel_for(pool.data.team, _lower_tile, &job, ceil_div(pool.size, TILE), cost)


cdef Status _lower_tile(void* context, int64_t tile, int thread) noexcept nogil:
    cdef Lowering* job = <Lowering*>context
    cdef Pool* pool = job.pool
    cdef int64_t first = tile * TILE, count = min(pool.size - first, <int64_t>TILE), r
    cdef double[TILE] distances
    pair_distances(pool.data, thread, pool.row + first, job.center, NULL, count, distances)
    for r in range(count):
        pool.entries[first + r].distance = min(pool.entries[first + r].distance, distances[r])
    return OK

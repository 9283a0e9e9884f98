"""Upper bounds on the bytes that the engine holds at once, for any values in X.

Each term names the module that allocates it, and assumes the path that needs most.
tests/test_capi_memory.py counts every allocation against them.
"""

from .coreset cimport worth_sampling
from .data cimport NEARBY
from .farthest cimport FarRow
from .forms cimport Desk
from .groups cimport groups_bytes
from .isa cimport MAX_LANES, SUM_PARTS, TILE
from .refine cimport search_size
from .rows cimport is_csr, is_sparse
from .seeding cimport MIN_MAX, PLUSPLUS, RANDOM_ROWS
from .tuning cimport (
    CHUNK,
    NEARBY_ENTRIES,
    PARTIAL_SUMS,
    POOL_BYTES,
    SCRATCH_BYTES,
    SLAB_ROWS,
    SORTED_ROWS,
    STRIPE,
)


cdef enum:
    # Small allocations, the rounding of each to lines and pages, and OpenMP's records.
    SLACK = 256 << 10
    SLACK_PER_THREAD = 32 << 10
    PER_CLUSTER = 256  # all arrays of one entry per cluster together


cdef inline double _centers(const Data* data, double k) noexcept nogil:
    return 8 * k * data.pitch


cdef double call_bytes(const Data* data, int32_t k, int threads) noexcept nogil:
    """What every call needs, with one array of centres. The other bounds come on top."""
    cdef double total = SLACK + SLACK_PER_THREAD * threads + data.team.size * data.staging_each
    if is_csr(&data.rows):  # csr: the check of the indices, and qsort's copy of a row
        total += min(threads * (data.rows.d / 8.0), SCRATCH_BYTES + data.rows.d / 8.0)
        total += data.team.size * 16 * data.rows.longest
    return total + _centers(data, k) + <double>PER_CLUSTER * k


cdef double _desk(const Data* data, double k, bint sparse) noexcept nogil:
    """forms: one thread's scores, and its tile in every form."""
    cdef double total = sizeof(Desk) + min(k, <double>CHUNK) * (4 * TILE + 12)
    return total + (4 * (k + 2 * MAX_LANES) if sparse else TILE * (11.0 * data.rows.d + 128))


cdef double _screen(const Data* data, double k) noexcept nogil:
    """To search among k centres for rows of X."""
    cdef double table = (4.0 * data.rows.d + 16) * (k + MAX_LANES + 1)
    if is_sparse(&data.rows):  # lines
        return table + data.team.size * _desk(data, k, True)
    return _dense_screen(data, k)


cdef double _dense_screen(const Data* data, double k) noexcept nogil:
    """forms and frame: k centres in every form, the basis, and the desks."""
    cdef double d = data.rows.d, threads = data.team.size
    cdef bint cramped = is_sparse(&data.rows) and threads * TILE * 10 * d > data.spare_bytes
    if cramped or not data.has_tiles:
        return 12 * d + 8 * k
    return k * (9 * d + 104) + 12 * d * (min(d / 2, k / 4) + 9) + threads * _desk(data, k, False)


cdef double assign_bytes(const Data* data, int32_t k) noexcept nogil:
    """An assignment, and the one thread's scratch that packed centres keep."""
    if is_sparse(&data.rows):
        return _screen(data, k) + _desk(data, k, True)
    cdef double staging = data.batch * (8.0 * data.rows.d + 128)
    return _screen(data, k) + staging + data.has_tiles * _desk(data, k, False)


cdef double _weighing(const Data* data) noexcept nogil:
    """survey, and the partial sums of distances."""
    cdef double n = data.rows.n
    if data.cosine:
        return n / 2 + n / 8 + (8 * n if 16 * n <= data.spare_bytes else 0)
    return n / 2


cdef double _sums(const Data* data, double n, double k) noexcept nogil:
    """sums and moves."""
    cdef double width = data.rows.d + 1
    cdef double count = max(k, min(n / 512, PARTIAL_SUMS / width))
    cdef double scratch = data.team.size * 8 * ((SUM_PARTS + 1) * width + 16)
    return count * (8 * SUM_PARTS * width + 32) + scratch + 8.1 * min(n, <double>SLAB_ROWS)


cdef double _farthest(const Data* data, double wanted) noexcept nogil:
    """Each thread's list, and qsort's copy of it."""
    return 4 * wanted * data.team.size * sizeof(FarRow)


cdef double step_bytes(const Data* data, int32_t k) noexcept nogil:
    cdef double n = data.rows.n
    cdef double passes = max(_screen(data, k), _sums(data, n, k), _farthest(data, k))
    return _weighing(data) + 4 * n + _centers(data, k) + passes


cdef double seeding_bytes(const Data* data, int64_t n, int32_t k, Seeding seeding) noexcept nogil:
    """For n of the rows."""
    cdef double total = _weighing(data) + 8.25 * n  # urn
    cdef double size
    if seeding.method == RANDOM_ROWS:
        return total
    if seeding.method == PLUSPLUS:  # plusplus: its pool, the marks and the gains
        size = min(2.0 * k + 8, 512.0) + 1
        total += _centers(data, size) + min(size * (n / 8.0 + 8), 3.0 * n + POOL_BYTES + 256)
        total += n * min(max(data.rows.longest / 4096.0, 0.0625), 2.0)
        return total + _screen(data, max(<double>k, size))
    total += _farthest(data, 2048) + 2048 * 48 + _screen(data, k)  # minmax: its pool
    if seeding.method == MIN_MAX:
        return total
    # outliers: the sample, and three rings of neighbourhoods
    size = min(max(min((1 << 21) // data.pitch, 1 << 14), 2 * seeding.n_neighbors + 2), n)
    total += _centers(data, size) + 32 * size + 3 * 12 * 512 * min(seeding.n_neighbors + 2, 257)
    return total + _screen(data, size)


cdef double _coreset(const Data* data, double size) noexcept nogil:
    """coreset and sample: the rows drawn, their weights, and a copy if there is room."""
    cdef double copy = min(size * (8.0 * data.rows.d + 8), max(data.spare_bytes / 2, 0.0))
    return 24 * size + (0 if is_sparse(&data.rows) else copy)


cdef double _start(const Data* data, int64_t n, const Plan* plan) noexcept nogil:
    cdef int32_t k = plan.options.k
    cdef int64_t size = 4096 + 40 * <int64_t>k
    if plan.start.supply != NULL:
        return 0
    if plan.start.seeding.method == PLUSPLUS and worth_sampling(n, k):
        return 8.25 * n + _coreset(data, size) + seeding_bytes(data, size, k, plan.start.seeding)
    return seeding_bytes(data, n, k, plan.start.seeding)


cdef double _lloyd(const Data* data, double n, double k) noexcept nogil:
    """prune: the bounds and the pending rows; and what a run calls."""
    cdef double block = min(max(n / 4 / data.team.size, <double>STRIPE), <double>SORTED_ROWS)
    cdef double total = _weighing(data) + 8 * n + data.team.size * (28 * block + 4 * k)
    cdef double briefly = _farthest(data, k)
    # nearby: its lists, of at least 7 and at most a third of the centres, and the search for them
    if not is_sparse(&data.rows) and (k >= 21 or data.path == NEARBY):
        total += 12 * max(min(97 * k, <double>NEARBY_ENTRIES), 13 * k)
        briefly = max(briefly, _screen(data, k))
    total += groups_bytes(data, n, k)
    return total + _sums(data, n, k) + _screen(data, k) + briefly


cdef double _search(const Data* data, double n, double k) noexcept nogil:
    """What the refinement holds while it looks for better centres."""
    cdef double size = search_size(<int64_t>k), room = 1.1 * k + 3, bins = max(8 * k, 32768.0)
    cdef double points = min(n, max(bins, 100_000.0))
    if data.rows.d == 1 and not data.cosine:  # line and cuts: a hash table, and sums by point
        return _weighing(data) + 16 * (min(2 * n, 262144.0) + bins) + 96 * points
    # breathing: two arrays of centres, and runs and merges with some to spare
    cdef double total = _centers(data, k + room) + 2 * PER_CLUSTER * room
    total += max(_lloyd(data, n, room), _weighing(data) + _dense_screen(data, room))
    if 4 * size <= n:  # The search then covers `size` rows, unless the inertia is 0.
        total += _coreset(data, size) + 0.25 * n
    return total


cdef double fit_bytes(const Data* data, const Plan* plan) noexcept nogil:
    cdef int32_t k = plan.options.k
    cdef int64_t n = min(plan.max_samples, data.rows.n)
    cdef double total = max(_start(data, n, plan), _lloyd(data, n, k))
    cdef bint may_refine = plan.refine > 0 or (plan.refine < 0 and plan.start.supply == NULL)
    if may_refine:
        total = max(total, _search(data, n, k))
    if may_refine or plan.options.n_init > 1:  # the best centres so far
        total += _centers(data, k)
    return total + (8.0 * n + _centers(data, k) if n < data.rows.n else 0)  # sample

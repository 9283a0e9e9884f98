"""Upper bounds on the bytes that the engine holds at once, for any values in X.

Each term names the module that allocates it, and assumes the path that needs most.
tests/test_capi_memory.py counts every allocation against them.
"""

from .coreset cimport worth_sampling
from .farthest cimport FarRow
from .forms cimport Desk
from .isa cimport MAX_LANES, SUM_PARTS, TILE
from .rows cimport is_sparse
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
    if is_sparse(&data.rows):  # csr: the check of the indices, and qsort's copy of a row
        total += min(threads * (data.rows.d / 8.0), SCRATCH_BYTES + data.rows.d / 8.0)
        total += data.team.size * 16 * data.rows.longest
    return total + _centers(data, k) + <double>PER_CLUSTER * k


cdef double _desk(const Data* data, double k) noexcept nogil:
    """forms: one thread's scores, and its tile in every form."""
    cdef double total = sizeof(Desk) + min(k, <double>CHUNK) * (4 * TILE + 12)
    if is_sparse(&data.rows):
        return total + 4 * (k + 2 * MAX_LANES)
    return total + TILE * (11.0 * data.rows.d + 128)


cdef double _screen(const Data* data, int64_t k) noexcept nogil:
    """forms, frame and lines: k centres in every form, the basis, and the desks."""
    cdef double d = data.rows.d, desks = data.team.size * _desk(data, k)
    if is_sparse(&data.rows):
        return (4 * d + 16) * (k + MAX_LANES + 1) + desks
    if not data.has_tiles:
        return 12 * d + 8 * k
    return k * (9 * d + 104) + 12 * d * (min(d / 2, k / 4.0) + 9) + desks


cdef double assign_bytes(const Data* data, int32_t k) noexcept nogil:
    """An assignment, and the one thread's scratch that packed centres keep."""
    if is_sparse(&data.rows):
        return _screen(data, k) + _desk(data, k)
    cdef double staging = data.batch * (8.0 * data.rows.d + 128)
    return _screen(data, k) + staging + data.has_tiles * _desk(data, k)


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
        return total + _screen(data, max(k, <int64_t>size))
    total += _farthest(data, 2048) + 2048 * 48 + _screen(data, k)  # minmax: its pool
    if seeding.method == MIN_MAX:
        return total
    # outliers: the sample, and three rings of neighbourhoods
    size = min(max(min((1 << 21) // data.pitch, 1 << 14), 2 * seeding.n_neighbors + 2), n)
    total += _centers(data, size) + 32 * size + 3 * 12 * 512 * min(seeding.n_neighbors + 2, 257)
    return total + _screen(data, <int64_t>size)


cdef double _start(const Data* data, int64_t n, const Plan* plan) noexcept nogil:
    cdef int32_t k = plan.options.k
    cdef int64_t sample = min(n // 2, 4096 + 40 * <int64_t>k)
    cdef double copy = min(sample * (8.0 * data.rows.d + 8), max(data.spare_bytes / 2, 0.0))
    if is_sparse(&data.rows):
        copy = 0
    if plan.start.supply != NULL:
        return 0
    if plan.start.seeding.method == PLUSPLUS and worth_sampling(n, k):  # coreset
        return 8.25 * n + 24 * sample + copy + seeding_bytes(data, sample, k, plan.start.seeding)
    return seeding_bytes(data, n, k, plan.start.seeding)


cdef double _lloyd(const Data* data, double n, int32_t k) noexcept nogil:
    """prune and nearby: the bounds, the pending rows and the lists; and what a run calls."""
    cdef double block = min(max(n / 4 / data.team.size, <double>STRIPE), <double>SORTED_ROWS)
    cdef double pending = data.team.size * (28 * block + 4.0 * k)
    cdef double lists = 12 * max(min(97.0 * k, <double>NEARBY_ENTRIES), 13.0 * k)
    cdef double calls = _sums(data, n, k) + _screen(data, k) + _farthest(data, k)
    return _weighing(data) + 8 * n + pending + lists + calls


cdef double fit_bytes(const Data* data, const Plan* plan) noexcept nogil:
    cdef int32_t k = plan.options.k
    cdef int64_t n = min(plan.max_samples, data.rows.n)
    cdef double total = max(_start(data, n, plan), _lloyd(data, n, k))
    if n < data.rows.n:  # sample
        total += 8.0 * n
    return total + (_centers(data, k) if plan.options.n_init > 1 else 0)

# The cost model and every tuning constant.
#
# Costs are nanoseconds on one core of an AMD Zen 3 with AVX2, fitted to timings of each
# kernel for d from 2 to 784. They choose among paths that give the same result, so a
# wrong cost can only lose time. Constants that fix an order of summation or of random
# draws, and so the last bits of a result, say so.

from libc.stdint cimport int64_t


cdef enum:
    # Less work than this stays on one thread: waking another takes about as long.
    PARALLEL_NS = 30_000
    # A task is at least this long, so that handing it out costs under 1%,
    MIN_TASK_NS = 20_000
    # and at most this long, so that Ctrl-C is prompt even with portable kernels.
    MAX_TASK_NS = 10_000_000
    # Asking whether to cancel takes the GIL, which a busy thread holds for 5 ms.
    POLL_MS = 100

    # Centres screened at once. Their scores fill half of a 512 KiB L2 cache.
    CHUNK = 1024

    # The memory promise allows 64 MiB beside what grows with X. These divide it.
    SCRATCH_BYTES = 32 << 20  # all threads' tiles
    SLAB_ROWS = 1 << 20  # rows between two updates of the sums, at 8 bytes each
    POOL_BYTES = 12 << 20  # k-means++ marks beyond 4 bytes per row (fixes draws)
    PARTIAL_SUMS = 1 << 18  # entries in all partial sums, at 24 bytes (fixes order)

    # A slab of a memory map should still be cached when its moved rows are read again.
    SLAB_BYTES = 1 << 28
    # Neighbouring rows that go to one partial sum, and the most rows in one task.
    STRIPE = 4096  # (fixes order)


cdef inline double exact_cost(int64_t d) noexcept nogil:
    """One float64 distance, with the bookkeeping around it."""
    return 5 + 0.13 * d


cdef inline double sum_cost(int64_t d) noexcept nogil:
    """Adding one row to a sum."""
    return 7 + 0.7 * d


cdef inline double pack_cost(int64_t d) noexcept nogil:
    """Loading one row into a tile."""
    return 3 + 0.16 * d


cdef inline double floats_cost(int64_t d, int64_t k, int lanes) noexcept nogil:
    """Screening one row against k centres in float32."""
    return k * (0.8 + 0.16 * d) / lanes


cdef inline double bytes_cost(int64_t d, int64_t k, int lanes) noexcept nogil:
    """The same in int8, with quantising the row and marking its candidates."""
    return (k * (2.3 + 0.055 * d) + 2.1 * d) / lanes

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
    # Threads may lose this much, about one turn on a shared core, before short loops do without
    # them. That lasts for so many times the further loss, so trying again costs about 6%.
    CREDIT_MS = 4
    REST_TIMES = 16
    # Asking whether to cancel takes the GIL, which a busy thread holds for 5 ms.
    POLL_MS = 100

    # With sparse rows, or from this many features, k-medoids is faster if it keeps the distances.
    TRIANGLE_VALUES = 32
    # An entry in its lists of near rows, with its share of making them (fixes last bits).
    # Lists just lose on a mixture of 3,200 x 64 at k = 12, and win on 2,000 x 8 at k = 100.
    VICINITY_NS = 17

    # Sorting one row by cluster, and reading it out of order.
    SORT_NS = 4

    # Entering one of a row's nearest few centres in its list.
    LISTING_NS = 25

    # Groups of centres start only if they promise to save this much of a pending row's time.
    # With no such floor, 20 passes over 200,000 x 32 at k = 64 took 3% longer than without them.
    CLEAR_GAIN_PERCENT = 30
    # Nor do they start with fewer passes to follow. Fits of one or two iterations took 8% longer.
    GROUP_PASSES = 2

    # CSR rows of up to so many columns take the dense kernels. It changes the rounding of their
    # distances, so it depends on nothing but d. At d = 64, with 1 to 16 stored values, a fit then
    # takes 1.0 to 1.2 times as long at k = 8, and 0.3 to 0.8 times at k = 200.
    WIDEST_SPREAD = 64

    # Centres screened at once. Their scores fill half of a 512 KiB L2 cache.
    CHUNK = 1024

    # The memory promise allows 64 MiB beside what grows with X. These divide it.
    SCRATCH_BYTES = 32 << 20  # all threads' tiles
    SLAB_ROWS = 1 << 20  # rows between two updates of the sums, at 8 bytes each
    POOL_BYTES = 12 << 20  # k-means++ marks beyond 4 bytes per row (fixes draws)
    NEARBY_ENTRIES = 1 << 19  # in all lists of nearby centres, at 12 bytes
    TRIANGLE_BYTES = 32 << 20  # the distances that k-medoids keeps (fixes their last bits)
    VICINITY_BYTES = 32 << 20  # its lists of near rows, at 16 bytes an entry (likewise)
    KEPT_BYTES = 44 << 20  # the two together, which then need no scratch (likewise)
    PARTIAL_SUMS = 1 << 18  # entries in all partial sums, at 24 bytes (fixes order)

    # A slab's moved rows are read again, at best from each thread's share of the L3 cache,
    CACHED_BYTES = 4 << 20
    # and for a memory map, at least from the page cache.
    SLAB_BYTES = 1 << 28
    # Neighbouring rows that go to one partial sum, and the most rows in most tasks.
    STRIPE = 4096  # (fixes order)
    # Rows sorted by cluster at once. With their bounds, they stay in the L2 cache.
    SORTED_ROWS = 1 << 14


cdef inline double exact_cost(int64_t d) noexcept nogil:
    """One float64 distance, with the bookkeeping around it."""
    return 5 + 0.13 * d


cdef inline double panel_pair_cost(int64_t d) noexcept nogil:
    """The same among many, rooted and stored."""
    return 2.2 + 0.09 * d


cdef inline double expanded_pair_cost(int64_t d) noexcept nogil:
    """The same from |x|^2 + |c|^2 - 2 x.c, with the check of its rounding."""
    return 3.5 + 0.048 * d


cdef inline double sparse_exact_cost(int64_t row_bytes) noexcept nogil:
    """The same from a sparse row, which takes about 10 bytes per value."""
    return 25 + 0.2 * row_bytes


cdef inline double sparse_row_cost(int64_t row_bytes) noexcept nogil:
    """Loading a sparse row for the screen, with its norm."""
    return 55 + 0.1 * row_bytes


cdef inline double sparse_pair_cost(int64_t row_bytes, int lanes) noexcept nogil:
    """Screening one sparse row against one centre."""
    return 0.8 + 0.06 * row_bytes / lanes


cdef inline double settle_cost(int64_t d) noexcept nogil:
    """Settling one row after a loose screen, which leaves about 1.5 candidates."""
    return 25 + 1.5 * exact_cost(d)


cdef inline double hash_cost(int64_t d) noexcept nogil:
    """Looking one centre up by its values."""
    return 10 + 0.8 * d


cdef inline double sum_cost(int64_t d) noexcept nogil:
    """Adding one row to a sum."""
    return 5 + 0.4 * d


cdef inline double pack_cost(int64_t d) noexcept nogil:
    """Loading one row into a tile."""
    return 3 + 0.16 * d


cdef inline double float_pair_cost(int64_t d, int lanes) noexcept nogil:
    """Screening one row against one centre in float32."""
    return (0.8 + 0.16 * d) / lanes


cdef inline double direct_row_cost(int64_t d) noexcept nogil:
    """Loading one row for the direct screen."""
    return 8 + 0.06 * d


cdef inline double direct_pair_cost(int64_t d, int lanes) noexcept nogil:
    return 1.2 + 0.16 * d / lanes


cdef inline double short_pair_cost(int64_t d, int lanes) noexcept nogil:
    """Screening one row against one centre in int16."""
    return (1.5 + 0.1 * d) / lanes


cdef inline double byte_pair_cost(int64_t d, int lanes) noexcept nogil:
    """The same in int8."""
    return (1.8 + 0.053 * d) / lanes


cdef inline double resift_cost(int lanes) noexcept nogil:
    """Storing a loose score, and reading it again once its row's leader is measured."""
    return 1.1 / lanes


cdef inline double group_cost(int64_t d, int bunches, int lanes) noexcept nogil:
    """Renewing one row's bound on a group: 9 ns for a bunch at d = 8, and 18 at d = 32."""
    return 4 + bunches * (12 + 3.2 * d) / lanes


cdef inline double visit_cost(int64_t d, int groups, int lanes) noexcept nogil:
    """Bounding a loaded row's distance to its own centre, and comparing its groups with that."""
    return 5 + (1.0 * d + 2.0 * groups) / lanes


cdef inline double note_cost(int64_t k, int lanes) noexcept nogil:
    """Making one row's group bounds from its scores."""
    return 0.5 * k / lanes


cdef inline double grouping_cost(
    int64_t n, int64_t d, int64_t k, int groups, int threads
) noexcept nogil:
    """Choosing the groups while other threads wait, and touching fresh memory for the bounds."""
    return threads * k * (400 + 10 * exact_cost(d)) + 0.5 * n * groups


cdef inline double with_fewer_rows(double cost) noexcept nogil:
    """Nearby lists, and measuring the own centre first, also keep more rows in place. A fifth is
    an estimate, which settles only near ties with groups."""
    return 0.8 * cost


cdef inline double coming_drift(int64_t updates) noexcept nogil:
    """The drifts over the life of a group's bound, as a share of the last. They fall about as
    1 / updates; the 8 fits the groups met in 25 passes over a mixture at d = 8, k = 256."""
    return updates / (updates + 8.0)


cdef inline double shorten_cost(int64_t d, int lanes) noexcept nogil:
    return (10 + 1.2 * d) / lanes


cdef inline double quantize_cost(int64_t d, int lanes) noexcept nogil:
    return (10 + 2.1 * d) / lanes


cdef inline double basis_cost(int64_t d, int64_t directions) noexcept nogil:
    """Looking for a basis, which mostly succeeds or gives up within 40 directions."""
    return 80.0 * d * min(directions, 40)


cdef enum:
    # In the last run of a refinement, the inertia counts so many times less in the stopping rule.
    CLOSER = 30  # (fixes the result)


# Fuzzy c-means.
cdef enum:
    FUZZY_AHEAD = 8  # entries of a sparse row, whose sums are fetched into the cache
    # These fix the order of the sums.
    FUZZY_FEATURES = 32  # the most that are turned into a panel; wider rows are read as they lie
    FUZZY_MOST_PARTS = 64
    FUZZY_LEAST_PARTS = 4  # as far as there are rows for them
    FUZZY_PART_ROWS = 256  # the fewest that make up for clearing and merging a part
    FUZZY_PART_VALUES = 1 << 18  # in the pulls of all parts, which then stay in the cache
    FUZZY_STRIPE_VALUES = 1 << 24  # products in one task: some milliseconds
    FUZZY_COLUMNS = 256  # in one task of an update


# Mini-batches. All of these change the result.
cdef enum:
    # Step t counts as t to this power, since early batches were labelled by poor centres.
    RECENCY = 2
    # A start is refined with this share of the usual effort, unless the fit has fewer steps.
    START_EFFORT_PERCENT = 25
    FEW_STEPS = 50
    # A cluster is small but real if it is this many mean squared distances from all others, and
    # merging it would cost more than a mean cluster's inertia divided by the same.
    REMOTE = 10

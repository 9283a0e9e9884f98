"""Draws of rows, each with a probability in proportion to its weight times its mass."""

from libc.math cimport isfinite

from .base cimport ALL_BLANK, NOT_FINITE, OK, ceil_div, status_of, take, take_zeros
from .data cimport fetch_weights, list_rows
from .random cimport next_uniform
from .team cimport parallel_for
from .tuning cimport STRIPE


cdef enum:
    LEAF = 128  # rows; the tree then takes at most half a byte per row


cdef Status open_urn(Urn* urn, Data* data, Arena* arena) noexcept nogil:
    urn.data = data
    urn.leaves = 1
    while urn.leaves * LEAF < data.rows.n:
        urn.leaves *= 2
    urn.mass = <double*>take(arena, data.rows.n, sizeof(double))
    urn.tree = <double*>take_zeros(arena, 2 * urn.leaves, sizeof(double))
    return status_of(arena)


cdef struct Filling:
    double* masses
    int64_t n
    double mass


cdef Status fill_urn(Urn* urn, double mass) noexcept nogil:
    cdef Filling job = Filling(urn.mass, urn.data.rows.n, mass)
    return parallel_for(urn.data.team, _fill_stripe, &job, ceil_div(job.n, STRIPE), job.n / 4)


cdef Status _fill_stripe(void* context, int64_t stripe, int thread) noexcept nogil:
    cdef Filling job = (<Filling*>context)[0]
    cdef int64_t row
    for row in range(stripe * STRIPE, min((stripe + 1) * STRIPE, job.n)):
        job.masses[row] = job.mass
    return OK


cdef Status weigh_urn(Urn* urn) noexcept nogil:
    """Bring the tree up to date with the masses."""
    cdef int64_t n = urn.data.rows.n, node
    cdef Status status = parallel_for(
        urn.data.team, _weigh_stripe, urn, ceil_div(n, STRIPE), n
    )
    for node in range(urn.leaves - 1, 0, -1):
        urn.tree[node] = urn.tree[2 * node] + urn.tree[2 * node + 1]
    return status or (OK if isfinite(urn.tree[1]) else NOT_FINITE)


cdef Status _weigh_stripe(void* context, int64_t stripe, int thread) noexcept nogil:
    cdef Urn* urn = <Urn*>context
    cdef int64_t stop = min((stripe + 1) * STRIPE, urn.data.rows.n), leaf
    for leaf in range(stripe * STRIPE // LEAF, ceil_div(stop, LEAF)):
        _weigh_leaf(urn, leaf)
    return OK


cdef int _shares(const Urn* urn, int64_t leaf, double* shares) noexcept nogil:
    cdef int64_t[LEAF] rows
    cdef int count = <int>min(urn.data.rows.n - leaf * LEAF, <int64_t>LEAF), r
    list_rows(leaf * LEAF, (leaf + 1) * LEAF, LEAF, rows)
    fetch_weights(urn.data, rows, count, shares)
    for r in range(count):
        shares[r] *= urn.mass[leaf * LEAF + r]
    return count


cdef void _weigh_leaf(Urn* urn, int64_t leaf) noexcept nogil:
    cdef double[LEAF] shares
    cdef double total = 0
    cdef int r
    for r in range(_shares(urn, leaf, shares)):
        total += shares[r]
    urn.tree[urn.leaves + leaf] = total


# How far a search has come within a leaf.
cdef struct Cursor:
    int64_t leaf
    int count, next, found
    double passed
    double shares[LEAF]


cdef int64_t draw(const Urn* urn, Random* random) noexcept nogil:
    """Draw from an urn that is not empty."""
    cdef int64_t row
    draw_sorted(urn, random, &row, 1)
    return row


cdef void draw_sorted(const Urn* urn, Random* random, int64_t* rows, int64_t count) noexcept nogil:
    """Draw once from each of `count` equal parts of an urn that is not empty.

    A row comes as often, on average, as in independent draws. The rows ascend.
    """
    cdef Cursor cursor
    cdef int64_t i
    cursor.leaf, cursor.found = -1, 0
    for i in range(count):
        rows[i] = _find(urn, (i + next_uniform(random)) / count * urn.tree[1], &cursor)


cdef inline int64_t _find(const Urn* urn, double target, Cursor* at) noexcept nogil:
    """No target is below the last. Rounding never leads to a share of zero."""
    cdef int64_t node = 1
    while node < urn.leaves:
        node *= 2
        if target >= urn.tree[node] and urn.tree[node + 1] > 0:
            target -= urn.tree[node]
            node += 1
    if node - urn.leaves != at.leaf:
        at.leaf, at.next, at.passed = node - urn.leaves, 0, 0
        at.count = _shares(urn, at.leaf, at.shares)
    while at.next < at.count and at.passed <= target:
        at.found = at.next if at.shares[at.next] > 0 else at.found
        at.passed += at.shares[at.next]
        at.next += 1
    return at.leaf * LEAF + at.found


cdef Status draw_distinct(
    Urn* urn, Random* random, int64_t* rows, int64_t known, int64_t count
) noexcept nogil:
    """Extend rows[:known] to `count` different rows, by weight. This resets the masses.

    The leading rows may be -1. If too few rows have any weight, the first real one is repeated.
    """
    cdef int64_t first = 0, j, node
    cdef Status status = fill_urn(urn, 1)
    for j in range(known):
        if rows[j] < 0:
            first += 1
        else:
            urn.mass[rows[j]] = 0
    status = status or weigh_urn(urn)
    if status == OK and is_empty(urn) and first == known:
        return ALL_BLANK
    for j in range(known, count if status == OK else 0):
        if is_empty(urn):
            rows[j] = rows[first]
            continue
        rows[j] = draw(urn, random)
        urn.mass[rows[j]] = 0
        _weigh_leaf(urn, rows[j] // LEAF)
        node = (urn.leaves + rows[j] // LEAF) // 2
        while node > 0:
            urn.tree[node] = urn.tree[2 * node] + urn.tree[2 * node + 1]
            node //= 2
    return status

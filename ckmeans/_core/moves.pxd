# The rows of one slab that changed cluster. Pruning writes them and the sums read them.

from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, ceil_div, take
from .isa cimport TILE
from .rows cimport Rows
from .tuning cimport CACHED_BYTES, SLAB_BYTES, SLAB_ROWS, STRIPE


cdef struct Move:
    int32_t offset  # from the slab's first row
    int32_t source  # the cluster that the row left, or -1; its label is the one it joined


# Each block of rows has its own part of `entries`, in which its moves ascend.
cdef struct Moves:
    int64_t slab  # rows in a full slab: whole stripes
    int64_t block  # whole tiles, and divides STRIPE
    int64_t start, stop
    Move* entries
    int32_t* counts


cdef inline Moves new_moves(const Rows* rows, int threads, Arena* arena) noexcept nogil:
    cdef Moves moves
    cdef int64_t most = threads * max(CACHED_BYTES // rows.row_bytes, 4 * STRIPE)
    most = min(most, SLAB_BYTES // rows.row_bytes, <int64_t>SLAB_ROWS)
    moves.slab = STRIPE * max(most // STRIPE, 1)
    moves.block, moves.start, moves.stop = STRIPE, 0, 0
    most = min(moves.slab, rows.n)
    moves.entries = <Move*>take(arena, most, sizeof(Move))
    moves.counts = <int32_t*>take(arena, ceil_div(most, TILE), sizeof(int32_t))
    return moves


cdef inline bint next_slab(Moves* moves, int64_t n) noexcept nogil:
    """Step through the slabs. Set `stop` to 0 to begin."""
    moves.start = moves.stop
    moves.stop = min(moves.start + moves.slab, n)
    return moves.start < n


cdef inline int64_t count_blocks(const Moves* moves) noexcept nogil:
    return ceil_div(moves.stop - moves.start, moves.block)


cdef inline int64_t count_moves(const Moves* moves) noexcept nogil:
    cdef int64_t total = 0, block
    for block in range(count_blocks(moves)):
        total += moves.counts[block]
    return total

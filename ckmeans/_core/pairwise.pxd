from libc.stdint cimport int32_t, int64_t, uint8_t

from .base cimport Arena
from .data cimport Data
from .isa cimport PANEL


cdef enum:
    MOST_ROWS = 512  # in a block; more would leave too few tasks


# One thread's room to measure a block of rows against one panel of rows after another.
cdef struct Pairwise:
    const Data* data
    int thread
    bint manhattan  # may be set after `open_pairwise`
    const int64_t* rows
    int64_t count  # may be lowered for a panel that needs only the first rows
    double* out  # count x PANEL

    double* origin  # this and `values` for dense rows
    double* values  # the block's, and after them the panel's
    double* norms
    uint8_t* unsure  # for each row: some of its distances need the definition
    int32_t twin[MOST_ROWS]  # for each row, an earlier one that has proved equal to it, or -1
    double* panel  # NULL if rows are too wide for one
    double panel_norms[PANEL]
    double* point
    int64_t* listed
    double* found  # one per row, and free between calls

    # A sparse panel has lines only for the columns that it uses.
    int64_t capacity
    int32_t* line_of  # by column; 0 for none
    int32_t* column_of  # by line
    int32_t* lines


cdef int64_t pairwise_block(const Data* data) noexcept nogil
cdef int64_t pairwise_bytes(const Data* data) noexcept nogil
cdef void open_pairwise(Pairwise* job, const Data* data, int thread, Arena* arena) noexcept nogil
cdef void load_block(Pairwise* job, const int64_t* rows, int64_t count) noexcept nogil
cdef void forget_twins(Pairwise* job) noexcept nogil
cdef void measure_panel(Pairwise* job, const int64_t* others, int count) noexcept nogil
cdef void shift_rows(
    const Data* data,
    int thread,
    const int64_t* rows,
    int64_t count,
    const double* origin,
    double* out,
    double* norms,
) noexcept nogil


# In round `number`, blocks i and j meet if i + j equals it, modulo the blocks. No two tasks of a
# round share a block, and all rounds together cover each pair once.

cdef inline int64_t tasks_in_round(int64_t number, int64_t blocks) noexcept nogil:
    return number // 2 + 1 + (blocks - number) // 2


cdef inline int64_t first_block(int64_t number, int64_t task) noexcept nogil:
    return task if task <= number // 2 else task + (number + 1) // 2

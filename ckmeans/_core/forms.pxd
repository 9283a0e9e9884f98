from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Arena, Status
from .data cimport Data
from .isa cimport Frame, PackedCenters, ScreenKernel, Sieve, Tile
from .lines cimport Lines


# From the tightest and slowest to the loosest and fastest.
cdef enum:
    FLOAT_FORM
    DIRECT_FORM  # the same centres, against rows that are not packed
    SHORT_FORM
    BYTE_FORM  # from here on, too loose to prove a label without an exact distance
    NARROW_FORM  # projected onto a basis, and in int8 where there is a kernel for that
    N_FORMS


cdef struct Form:
    bint wanted  # it could repay its set-up, and has its memory
    bint ready
    int per_word  # values in 32 bits: 1, 2 or 4
    ScreenKernel* kernel
    int64_t d
    double cost_per_row, cost_per_pair
    PackedCenters packed


# One thread's tile of rows, and how it was last screened.
cdef struct Desk:
    Tile full, shorts, narrow
    bint prepared[N_FORMS]
    const int64_t* rows  # They are read only once their form is chosen.
    int thread
    uint64_t decided  # the rows whose leader is known to be the nearest that was ranked

    int form
    Tile* scored
    const int32_t* ids
    int count
    Sieve sieve
    int32_t* hits  # the places in `ids` that have marks
    int n_hits
    double credit[N_FORMS]  # the time that a form has saved of late; it rests while < 0


cdef struct Screen:
    Data* data
    const double* centers
    int32_t k
    int32_t* all_ids  # 0 to k - 1
    bint enabled  # if not, callers measure every pair
    bint measures  # the caller will measure every row that it screens
    double row_cost  # of a search among all centres
    Frame frame
    Form forms[N_FORMS]
    int most_directions
    double* directions
    PackedCenters basis  # the same in float32
    Lines lines  # for sparse rows, in place of the forms
    Desk** desks


cdef Status open_screen(
    Screen* screen, Data* data, const double* centers, int32_t k, Arena* arena
) noexcept nogil
cdef Desk* new_desk(const Screen* screen, Arena* arena) noexcept nogil
cdef Status pack_all(Screen* screen, int32_t count) noexcept nogil
cdef Status pack_some(Screen* screen, const int32_t* ids, int32_t count) noexcept nogil
cdef double least_cost(const Screen* screen, int64_t count) noexcept nogil
cdef bint packs_columns(const Screen* screen) noexcept nogil
cdef Tile* prepare(const Screen* screen, Desk* desk, int form) noexcept nogil


cdef inline double form_cost(const Form* form, int64_t count) noexcept nogil:
    """Of screening one row against so many centres, beyond the cost of packing it."""
    return form.cost_per_row + count * form.cost_per_pair

from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Arena, Status
from .data cimport Data
from .isa cimport Frame, PackedCenters, Tile
from .tuning cimport CHUNK


# One thread's tile, and how it was last scored.
cdef struct Desk:
    Tile tile
    uint64_t marks[CHUNK]
    const int32_t* ids
    int count
    bint quantized, in_bytes
    double credit  # the time that int8 has saved of late; float32 is used while < 0


cdef struct Screen:
    Data* data
    const double* centers
    int32_t k
    int32_t* all_ids  # 0 to k - 1
    bint enabled  # if not, callers measure every pair
    bint has_bytes
    double row_cost  # of a search among all centres
    Frame frame
    PackedCenters packed
    Desk** desks


cdef Status open_screen(
    Screen* screen, Data* data, const double* centers, int32_t k, Arena* arena
) noexcept nogil
cdef Status pack_all(Screen* screen, int32_t count) noexcept nogil
cdef Status pack_some(Screen* screen, const int32_t* ids, int32_t count) noexcept nogil
cdef Desk* load_tile(
    const Screen* screen, int thread, const int64_t* rows, int count
) noexcept nogil
cdef void score(
    const Screen* screen, Desk* desk, const int32_t* ids, int count
) noexcept nogil
cdef void mark(
    const Screen* screen, Desk* desk, uint64_t rows, const float* limit, float* rest
) noexcept nogil

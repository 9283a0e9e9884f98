from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .base cimport Arena, Status
from .data cimport Data
from .isa cimport Frame, Tile


cdef struct Lines:
    Data* data
    const double* centers
    const Frame* frame
    int64_t width  # k, padded
    float* table  # d x width, times -2
    float* norms  # in frame units
    uint8_t* used  # d flags: some centre has, or had, a value in the column
    uint8_t* stale  # a flag for each group of centres that is packed together
    int32_t count  # of the centres that are filled in
    float* products  # per thread, a line


cdef void open_lines(
    Lines* lines, Data* data, const double* centers, int32_t k, const Frame* frame, Arena* arena
) noexcept nogil
cdef Status pack_lines(Lines* lines, const int32_t* ids, int32_t count, bint afresh) noexcept nogil
cdef uint64_t score_lines(
    const Lines* lines, int thread, const int64_t* rows, const int32_t* ids, int count, Tile* tile
) noexcept nogil
cdef int32_t nearest_to_stranger(
    const Lines* lines, int thread, int64_t row, const int32_t* ids, int count
) noexcept nogil

from libc.stdint cimport int32_t, uint8_t

from .base cimport Arena
from .forms cimport Screen


cdef struct Copies:
    int32_t count  # of the centres that are no copy of an earlier one
    int32_t* ids  # those
    uint8_t* copied  # for each of all k, whether a later one is its copy
    int32_t* table  # NULL if looking for copies would not pay
    int shift


cdef void open_copies(Copies* copies, const Screen* screen, Arena* arena) noexcept nogil
cdef void find_copies(Copies* copies, const Screen* screen) noexcept nogil

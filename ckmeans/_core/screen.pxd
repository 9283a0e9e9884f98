from libc.stdint cimport int32_t, int64_t

from .forms cimport Desk, Screen


# Rows that will be read next, and are worth fetching early.
cdef struct Upcoming:
    const int64_t* row
    int64_t count


cdef Desk* load_tile(
    const Screen* screen, int thread, const int64_t* rows, int count, Upcoming upcoming
) noexcept nogil
cdef void rank(const Screen* screen, Desk* desk, const int32_t* ids, int count) noexcept nogil
cdef void sift(const Screen* screen, Desk* desk, const int32_t* ids, int count) noexcept nogil
cdef void sift_ranked(const Screen* screen, Desk* desk) noexcept nogil

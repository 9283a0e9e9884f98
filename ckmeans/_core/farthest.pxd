from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Status
from .data cimport Data


cdef struct FarRow:
    double distance
    int64_t row
    int32_t label
    uint64_t fingerprint  # of its values


cdef Status farthest_rows(
    Data* data, const double* centers, const int32_t* labels, FarRow* out, int64_t* count
) noexcept nogil
cdef Status heaviest_rows(
    Data* data, const double* distances, FarRow* out, int64_t* count
) noexcept nogil
cdef int64_t merge_farthest(FarRow* rows, int64_t count, int64_t wanted) noexcept nogil
cdef int farther_first(const void* first, const void* second) noexcept nogil

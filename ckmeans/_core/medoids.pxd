from libc.stdint cimport int64_t, uint64_t

from .base cimport Status
from .pam cimport Passes
from .space cimport Space


cdef enum Start:
    GIVEN  # the rows in `Space.medoids`
    SPREAD  # k-means++
    DRAWN  # by weight alone


cdef struct Plan:
    Start start
    int64_t trials  # of k-means++
    uint64_t seed
    bint sampled  # cleared if X is too small for a sample to save anything
    Passes passes  # those of the last search


cdef Status fit_medoids(Space* space, Plan* plan) noexcept nogil

from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Options, Result


cdef enum Init:
    PLUSPLUS
    RANDOM_ROWS
    RANDOM_PARTITION
    SUPPLIED


cdef struct Start:
    Init init
    int64_t trials  # for PLUSPLUS
    # For SUPPLIED: write k x d centres. It gets the context of the options.
    Status (*supply)(void* context, uint64_t seed, double* centers) noexcept nogil


cdef Status fit_local(
    Data* data,
    const Start* start,
    const Options* options,
    uint64_t seed,
    bint single,
    int32_t* labels,
    Result* result,
) noexcept nogil

from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Options, Result
from .seeding cimport Seeding


cdef struct Start:
    Seeding seeding
    bint partition  # go on to the means of random labels, with one chosen row in each
    # If not NULL, this writes the k x d centres instead. It gets the context of the options.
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
cdef Status cluster_means(
    Data* data, const int32_t* labels, int32_t k, bint single, double* centers
) noexcept nogil

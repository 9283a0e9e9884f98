from libc.stdint cimport int32_t, uint64_t

from .base cimport Status
from .data cimport Data
from .random cimport Random
from .seeding cimport Seeding


cdef struct Start:
    Seeding seeding
    bint partition  # go on to the means of random labels, with one chosen row in each
    # If not NULL, this writes the values of the centres instead.
    Status (*supply)(void* context, uint64_t seed, double* centers) noexcept nogil
    void* context


cdef Status make_start(
    Data* data, const Start* start, Random* random, int32_t k, int32_t* labels, double* centers
) noexcept nogil

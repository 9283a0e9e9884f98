from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data


cdef struct Ranked:
    double key
    int32_t id, partner


cdef Status merge_cheapest(
    const Data* data,
    double* centers,
    double* weights,
    int32_t count,
    int32_t k,
    const int32_t* parents,
    int32_t kept,
    double* cost,
) noexcept nogil


cdef inline int by_key(const void* first, const void* second) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>first
    cdef const Ranked* b = <const Ranked*>second
    if a.key != b.key:
        return -1 if a.key < b.key else 1
    return a.id - b.id

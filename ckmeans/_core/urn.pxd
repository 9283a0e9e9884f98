from libc.stdint cimport int64_t

from .base cimport Arena, Status
from .data cimport Data
from .random cimport Random


cdef struct Urn:
    Data* data
    double* mass  # one per row
    int64_t leaves
    double* tree  # node i sums nodes 2 i and 2 i + 1; leaf j is node leaves + j


cdef Status open_urn(Urn* urn, Data* data, Arena* arena) noexcept nogil
cdef Status fill_urn(Urn* urn, double mass) noexcept nogil
cdef Status weigh_urn(Urn* urn) noexcept nogil
cdef int64_t draw(const Urn* urn, Random* random) noexcept nogil
cdef void draw_sorted(const Urn* urn, Random* random, int64_t* rows, int64_t count) noexcept nogil
cdef Status draw_distinct(
    Urn* urn, Random* random, int64_t* rows, int64_t known, int64_t count
) noexcept nogil


cdef inline bint is_empty(const Urn* urn) noexcept nogil:
    return urn.tree[1] == 0

from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .data cimport Data
from .random cimport Random
from .seeding cimport Seeding


cdef bint worth_sampling(int64_t n, int32_t k) noexcept nogil
cdef Status seed_from_sample(
    Data* data, Random* random, Seeding seeding, int32_t k, int32_t* labels, double* centers
) noexcept nogil
cdef Status draw_coreset(
    Data* data,
    Random* random,
    const double* centers,
    int32_t k,
    int32_t* labels,
    int64_t size,
    Data* sample,
    Arena* arena,
) noexcept nogil

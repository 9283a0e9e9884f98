from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data
from .random cimport Random


cdef enum Method:
    RANDOM_ROWS
    PLUSPLUS
    MIN_MAX
    ROBIN


cdef struct Seeding:
    Method method
    int64_t trials  # for PLUSPLUS
    int64_t n_neighbors  # this and the next for ROBIN
    double max_factor


cdef Status choose_rows(
    Data* data,
    Random* random,
    Seeding seeding,
    int32_t given,
    int32_t k,
    int64_t* rows,
    double* centers,
) noexcept nogil
cdef Status random_partition(
    Data* data, Random* random, int32_t k, const int64_t* rows, int32_t* labels
) noexcept nogil

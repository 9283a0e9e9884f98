from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data
from .random cimport Random


cdef Status choose_rows(
    Data* data, Random* random, int64_t trials, int32_t k, int64_t* rows, double* centers
) noexcept nogil
cdef Status random_partition(
    Data* data, Random* random, int32_t k, const int64_t* rows, int32_t* labels
) noexcept nogil

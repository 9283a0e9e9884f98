from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .random cimport Random
from .urn cimport Urn


cdef Status plusplus(
    Urn* urn,
    Random* random,
    int64_t trials,
    int64_t* rows,
    double* centers,
    int32_t* count,
    int32_t k,
) noexcept nogil

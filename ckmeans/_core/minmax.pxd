from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .outliers cimport Outliers
from .urn cimport Urn


cdef Status farthest_first(
    Urn* urn,
    Outliers* outliers,
    double max_factor,
    int64_t* rows,
    double* centers,
    int32_t* count,
    int32_t k,
) noexcept nogil

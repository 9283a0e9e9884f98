from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Options, Result
from .random cimport Random


cdef Status refine(
    Data* data,
    const Options* options,
    double effort,
    Random* random,
    int32_t* labels,
    Result* result,
) noexcept nogil


cdef inline int64_t search_size(int64_t k) noexcept nogil:
    """The search runs on a sample of so many rows if X has four times as many."""
    return 1024 * k + min(256 * k, 8192)

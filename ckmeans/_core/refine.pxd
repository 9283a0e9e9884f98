from libc.stdint cimport int32_t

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

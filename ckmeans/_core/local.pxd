from libc.stdint cimport int32_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Options, Result
from .random cimport Random
from .start cimport Start


cdef Status fit_local(
    Data* data,
    const Start* start,
    const Options* options,
    Random* random,
    int32_t* labels,
    Result* result,
) noexcept nogil

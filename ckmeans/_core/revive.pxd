from libc.stdint cimport int32_t

from .base cimport Status
from .step cimport Summary
from .stream cimport Stream
from .urn cimport Urn


cdef Status revive(
    Stream* stream, Urn* urn, const int32_t* labels, const Summary* summary, double* shifts
) noexcept nogil

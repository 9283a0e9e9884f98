from libc.stdint cimport int32_t, int64_t

from .data cimport Data
from .fit cimport Plan
from .seeding cimport Seeding


cdef double call_bytes(const Data* data, int32_t k, int threads) noexcept nogil
cdef double assign_bytes(const Data* data, int32_t k) noexcept nogil
cdef double step_bytes(const Data* data, int32_t k) noexcept nogil
cdef double seeding_bytes(const Data* data, int64_t n, int32_t k, Seeding seeding) noexcept nogil
cdef double fit_bytes(const Data* data, const Plan* plan) noexcept nogil

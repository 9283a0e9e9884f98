from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Status
from .data cimport Data


# All that one batch leaves for the next. The arrays are the caller's.
cdef struct Stream:
    int32_t k
    double* centers
    double* counts  # the weight behind each centre, not scaled
    double* support  # the same, but a revived centre starts level with the weakest sound one
    double starved  # below this share of the highest support
    uint64_t seed
    int64_t n_steps
    int64_t unchecked  # rows since the last look for starved clusters


cdef Status learn(Data* batch, Stream* stream, double* inertia, double* shift) noexcept nogil

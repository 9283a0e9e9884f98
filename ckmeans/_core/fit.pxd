from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Status
from .data cimport Data
from .lloyd cimport Options, Result
from .start cimport Start


cdef struct Plan:
    Start start
    Options options
    double refine  # the effort: 0 for none, or negative for 1 after a converged k-means++ run
    int64_t max_samples
    uint64_t seed


cdef Status fit_kmeans(Data* data, const Plan* plan, int32_t* labels, Result* result) noexcept nogil

from libc.stdint cimport int64_t

from .base cimport Status
from .lloyd cimport Result
from .sweep cimport Sweep


cdef Status fit_fuzzy(Sweep* job, int64_t max_iter, double tol, Result* result) noexcept nogil

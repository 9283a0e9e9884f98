from libc.stdint cimport int64_t

from .base cimport Status
from .offers cimport Market


cdef struct Passes:
    int64_t most
    double tol  # a pass that saves less than this share of the loss is the last
    int64_t begun  # out
    bint converged  # out: False if `most` ended the search


cdef Status faster_pam(
    Market* market, const int64_t* listed, int64_t count, Passes* passes
) noexcept nogil
cdef Status rank_clients(Market* market) noexcept nogil

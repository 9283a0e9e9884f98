from libc.stdint cimport int32_t, int64_t, uint8_t

from .base cimport Arena, Status
from .space cimport Clients, Space
from .vicinity cimport Vicinity


# The best swap that brings a row in.
cdef struct Offer:
    int64_t row
    double change
    int32_t medoid


cdef struct Market:
    Space* space
    Clients clients
    int64_t most  # candidates in a batch; it depends on k alone
    int64_t count
    int64_t* candidates
    Offer* offers

    Vicinity near
    Clients far  # those that have to meet every candidate: without lists, all
    uint8_t* by_list  # for each client, whether it is one of the others
    double* removal  # for each medoid, what those would lose without it

    double* changes  # for each panel of candidates, what `tally_swaps` sums
    int64_t panels_each  # in one task
    int64_t start, stop  # the clients that the tasks meet now


cdef Status open_market(Market* market, Space* space, Arena* arena) noexcept nogil
cdef Status list_candidates(Market* market, Arena* arena) noexcept nogil
cdef void divide_clients(Market* market, double loss) noexcept nogil
cdef Status make_offers(
    Market* market, const int64_t* listed, int64_t start, int64_t stop
) noexcept nogil

from libc.stdint cimport int32_t, int64_t, uint32_t

from .base cimport Arena, Status
from .isa cimport Client
from .space cimport Clients, Space


# For each client, all candidates that are nearer than its reach. Both are the rows with weight.
cdef struct Vicinity:
    uint32_t length  # the room in a client's list; 0 if there are no lists
    double* reach
    int32_t* size
    int32_t* row  # this and `distance` by entry, clients x length
    double* distance
    uint32_t* entries  # sorted by their rows
    uint32_t* starts  # for each row of X and one more, where its entries begin
    int32_t* slot  # for each row of X, the medoid that it is, or -1


cdef int64_t vicinity_length(const Space* space) noexcept nogil
cdef Status find_vicinity(
    Vicinity* near, const Space* space, const Clients* clients, Arena* arena
) noexcept nogil
cdef void meet_listed(const Vicinity* near, int64_t i, Client* client) noexcept nogil


cdef inline bint is_covered(const Vicinity* near, int64_t i, const Client* client) noexcept nogil:
    """Whether the list of client i has every candidate that could matter to it."""
    return near.length > 0 and client.second <= near.reach[i]

from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data
from .isa cimport Client
from .pairwise cimport Pairwise


cdef enum Metric:
    ENGINE  # Euclidean and not squared, or if `Data.cosine`, 2 (1 - cos)
    MANHATTAN
    PRECOMPUTED  # X[i, j] is the distance from row i to row j as a medoid


# Rows, and k medoids to measure them against. In a search, slot k holds a candidate.
cdef struct Space:
    Data* data
    Metric metric
    int32_t k
    int64_t* medoids  # their rows
    double* centers  # their values, unless PRECOMPUTED
    double* triangle  # NULL, or during a search, the distances between all rows
    Pairwise* desks  # during a search, one per thread, unless distances are looked up


# The rows whose weighted distances make up the loss, in ascending order.
cdef struct Clients:
    int64_t count
    int64_t* rows
    Client* each


cdef Status label_rows(
    const Space* space, int32_t* labels, double* distances, double* loss
) noexcept nogil
cdef Status measure_all(const Space* space, void* out) noexcept nogil
cdef void place(Space* space, int32_t slot, int64_t row) noexcept nogil
cdef bint find_nearest_two(
    const Space* space, int thread, const int64_t* rows, int count, Client* out
) noexcept nogil
cdef void measure(
    const Space* space,
    int thread,
    const int64_t* rows,
    int count,
    int64_t first,
    int width,
    double* out,
) noexcept nogil
cdef int64_t block_size(const Space* space) noexcept nogil
cdef void open_block(
    const Space* space, int thread, const int64_t* rows, int64_t count
) noexcept nogil
cdef const double* estimate_panel(
    const Space* space,
    int thread,
    const int64_t* rows,
    int64_t count,
    const int64_t* others,
    int width,
    double* room,
) noexcept nogil
cdef double estimate_cost(const Space* space) noexcept nogil
cdef double measure_cost(const Space* space) noexcept nogil


cdef inline void meet(Client* client, int32_t medoid, double distance) noexcept nogil:
    if distance < client.first:
        client.second, client.runner_up = client.first, client.label
        client.first, client.label = distance, medoid
    elif distance < client.second:
        client.second, client.runner_up = distance, medoid

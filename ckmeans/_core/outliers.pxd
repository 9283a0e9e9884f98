from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .data cimport Data
from .random cimport Random
from .urn cimport Urn


# The nearest reference rows of a batch of rows.
cdef struct Neighborhoods:
    int64_t* row
    int32_t* ids
    double* distances
    int32_t* wanting  # the reference rows that the batch is for


cdef struct Outliers:
    Data* data
    int32_t n_neighbors
    int batch

    # The reference rows, ascending. Their values are NaN until they are needed.
    int32_t size
    int64_t* rows
    double* points
    double* radius  # the distance to the last neighbour
    double* reach  # the mean reachability distance from the neighbours

    Neighborhoods rings[3]  # of the candidates, of their neighbours, and of theirs


cdef Status open_outliers(
    Outliers* outliers, Urn* urn, Random* random, int64_t n_neighbors, Arena* arena
) noexcept nogil
cdef Status outlier_factors(
    Outliers* outliers, const int64_t* rows, int count, double* factors
) noexcept nogil

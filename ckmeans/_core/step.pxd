from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data


# What some rows have to say about k centres. The arrays are the caller's.
cdef struct Summary:
    int32_t k
    double* means  # k x pitch, not rounded; a cluster without weight keeps what is there
    double* weights  # scaled, as the rows' are
    int64_t* sizes
    double inertia


cdef Status step(
    Data* data, const double* centers, int32_t* labels, double* distances, Summary* summary
) noexcept nogil
cdef Status weigh_distances(
    const Data* data, const double* distances, double* total
) noexcept nogil
cdef Status summarize(Data* data, const int32_t* labels, Summary* summary) noexcept nogil
cdef Status cluster_means(
    Data* data, const int32_t* labels, int32_t k, double* centers
) noexcept nogil


cdef inline void merge_mean(
    double* mean, double* weight, const double* other, double other_weight, int64_t d
) noexcept nogil:
    """Make the mean of two groups of rows. Equal means stay exactly as they are."""
    cdef double share = other_weight / (weight[0] + other_weight)
    cdef int64_t t
    if weight[0] == 0:
        for t in range(d):
            mean[t] = other[t]
    else:
        for t in range(d):
            mean[t] += share * (other[t] - mean[t])
    weight[0] += other_weight

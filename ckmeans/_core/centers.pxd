# A centre is d float64 values. For sparse rows and for the cosine metric a trailer follows them,
# so centres lie `Data.pitch` values apart.

from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .data cimport Data


cdef enum:
    NORM  # the squared norm, as a high
    NORM_LOW  # and a low part
    NONZEROS
    LENGTH  # of the published centre, which the values are that divided by
    TRAILER


cdef void read_center(const Data* data, int thread, int64_t row, double* center) noexcept nogil
cdef void describe_center(const Data* data, double* center) noexcept nogil
cdef bint round_center(const Data* data, double* center) noexcept nogil
cdef Status round_centers(Data* data, double* centers, int32_t k) noexcept nogil
cdef Status adopt_centers(Data* data, double* centers, int32_t k) noexcept nogil
cdef void publish_centers(
    const Data* data, const double* centers, int32_t k, void* out
) noexcept nogil

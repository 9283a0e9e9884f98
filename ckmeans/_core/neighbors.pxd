from libc.stdint cimport int32_t

from .base cimport Status
from .nearest cimport Group
from .forms cimport Screen


cdef void shuffle_centers(int32_t* ids, int32_t k) noexcept nogil
cdef Status search_several(
    const Screen* screen,
    int thread,
    const Group* group,
    const int32_t* ids,
    int32_t wanted,
    int32_t* labels,
    double* distances,
) noexcept nogil

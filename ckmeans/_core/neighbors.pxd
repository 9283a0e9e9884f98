from libc.stdint cimport int32_t

from .base cimport Status
from .nearest cimport Group
from .forms cimport Screen


cdef void order_centers(const Screen* screen, int32_t* ids) noexcept nogil
cdef Status search_several(
    const Screen* screen,
    int thread,
    const Group* group,
    const int32_t* ids,
    int32_t wanted,
    int32_t* labels,
    double* distances,
) noexcept nogil

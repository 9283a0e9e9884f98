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


cdef inline bint worth_screening(int32_t k, int32_t wanted) noexcept nogil:
    return 3.0 * wanted <= 2.0 * k

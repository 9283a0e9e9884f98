# Between callers' values and the engine's. Python and the C API share these, so their bits agree.

from libc.math cimport frexp, ldexp
from libc.stdint cimport int32_t

from .base cimport ALL_BLANK, NO_DIRECTION, NO_MEMORY, NOT_FINITE, VANISHED, Status
from .centers cimport adopt_centers
from .data cimport Data
from .distances cimport check_centers


cdef inline double scale_for_weights(double largest) noexcept nogil:
    cdef int exponent
    frexp(largest, &exponent)
    return ldexp(1, min(1 - exponent, 1023))


cdef inline double published_distance(const Data* data, double square) noexcept nogil:
    return square / 2 if data.cosine else square


cdef inline double published_inertia(const Data* data, double total) noexcept nogil:
    """From the engine's sum, which has scaled weights and leaves out blank rows. May overflow."""
    return (published_distance(data, total) + data.blank_weight) / data.weight_scale


cdef inline Status admit_centers(Data* data, double* centers, int32_t k) noexcept nogil:
    """Bring a caller's finite values, which lie `data.pitch` apart, into the engine's form."""
    return adopt_centers(data, centers, k) or check_centers(data, centers, k)


cdef inline const char* status_text(Status status) noexcept nogil:
    """What to say where no single value or index is to blame."""
    if status == NO_MEMORY:
        return "ckmeans could not allocate its working memory."
    if status == NOT_FINITE:
        return (
            "X is too large, or too far from the centres: sums of squared distances"
            " overflow. Scale it down."
        )
    if status == VANISHED:
        return (
            "The rows of X are too close together: their squared distances"
            " underflow to zero. Scale X up."
        )
    if status == NO_DIRECTION:
        return "A centre is all zeros, so it has no cosine with any row."
    if status == ALL_BLANK:
        return "Every row of X that has any weight is all zeros, so none has a direction."
    return "The indices of X are malformed."

from libc.math cimport sqrtf
from libc.stdint cimport int32_t

from .base cimport Arena
from .data cimport Data
from .isa cimport DOWN, FAR_SCORE, UP, Frame


cdef Frame new_frame(const Data* data, Arena* arena) noexcept nogil
cdef void fit_frame(
    Frame* frame, const Data* data, const double* centers, int32_t k
) noexcept nogil


cdef inline float limit_for(const Frame* frame, double distance) noexcept nogil:
    """A squared distance in frame units, rounded up. Only a lower score can beat it."""
    return (<float>(distance * (frame.scale * frame.scale)) + frame.tiny) * UP


cdef inline float upper_bound(const Frame* frame, double distance) noexcept nogil:
    return sqrtf(limit_for(frame, distance)) * UP


cdef inline float lower_bound(const Frame* frame, float square) noexcept nogil:
    """`square` is a score, or a squared distance in frame units."""
    return sqrtf(max(min(square, FAR_SCORE) - frame.tiny, <float>0)) * DOWN

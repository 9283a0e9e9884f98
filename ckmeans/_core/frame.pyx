"""The origin and scale that keep the screens' error bounds tight.

Any frame gives the right labels. A poor one leaves more rows to be settled.
"""

from libc.math cimport frexp, isfinite, ldexp
from libc.stdint cimport int64_t

from .base cimport ceil_div, clamp, take_zeros
from .distances cimport distance_between


cdef enum:
    SAMPLE = 256  # centres that place the origin
    TRIMS = 4


cdef Frame new_frame(const Data* data, Arena* arena) noexcept nogil:
    cdef Frame frame
    frame.origin = <double*>take_zeros(arena, data.rows.d, sizeof(double))
    frame.single_origin = <float*>take_zeros(arena, data.rows.d, sizeof(float))
    frame.gamma = <float>ldexp(4.0 * data.rows.d + 16, -24)  # see kernels/screen.h
    frame.scale = 1
    # Underflow costs each float64 term at most 2^-1022, which is 2^-142 in frame
    # units, and each float32 term 2^-126. The int8 screen takes square roots of such
    # losses: 4 |c| sqrt(d 2^-126) <= 2^-24 |c|^2 + d 2^-100.
    frame.tiny = <float>ldexp(data.rows.d, -90)
    return frame


cdef void fit_frame(
    Frame* frame, const Data* data, const double* centers, int32_t k
) noexcept nogil:
    """Put the origin at the mean of the centres, the distant ones left out.

    The scale brings their typical distance from it to 1. It stays within what float32
    rows can be multiplied by, and no distance that the screen accepts can overflow.
    """
    cdef const double* kept[SAMPLE]
    cdef int[SAMPLE] exponents
    cdef int64_t d = data.rows.d, stride = ceil_div(k, SAMPLE), t
    cdef int count = <int>ceil_div(k, stride), before, j, _trim
    cdef int reach = 100 if data.rows.single else 440
    cdef double typical = 0
    for j in range(count):
        kept[j] = centers + j * stride * d
    for _trim in range(TRIMS):
        _average(kept, count, d, frame.origin)
        typical = _typical_exponent(data, kept, count, frame.origin, exponents)
        before, count = count, 0
        for j in range(before):
            kept[count] = kept[j]
            count += exponents[j] <= typical + 4
        if count == before or count == 0:
            break
    frame.scale = ldexp(1, <int>clamp(-typical / 2, -reach, reach))
    for t in range(d):
        frame.single_origin[t] = <float>frame.origin[t]
        if data.rows.single:
            frame.origin[t] = frame.single_origin[t]


cdef void _average(const double** rows, int count, int64_t d, double* out) noexcept nogil:
    cdef double share = 1.0 / count
    cdef int64_t j, t
    for t in range(d):
        out[t] = 0
    for j in range(count):
        for t in range(d):
            out[t] += share * rows[j][t]


cdef double _typical_exponent(
    const Data* data, const double** rows, int count, const double* origin, int* exponents
) noexcept nogil:
    """The mean binary exponent of the squared distances that are not zero."""
    cdef double total = 0, distance
    cdef int apart = 0, j
    for j in range(count):
        distance = distance_between(&data.kernels, rows[j], origin, data.rows.d)
        if distance == 0:
            exponents[j] = -2048
            continue
        exponents[j] = 1025
        if isfinite(distance):
            frexp(distance, &exponents[j])
        total += exponents[j]
        apart += 1
    return total / max(apart, 1)

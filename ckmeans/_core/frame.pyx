"""The origin and scale that keep the screens' error bounds tight.

Any frame gives the right labels. A poor one leaves more rows to be settled.
"""

from libc.math cimport frexp, isfinite, ldexp
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .base cimport ceil_div, clamp, take_zeros
from .centers cimport NORM
from .distances cimport distance_between
from .rows cimport is_sparse


cdef enum:
    SAMPLE = 256  # the most centres that place the origin
    MEDIAN_SAMPLE = 9
    STRETCH = 64  # features whose medians are found side by side


cdef Frame new_frame(const Data* data, Arena* arena) noexcept nogil:
    cdef Frame frame
    cdef int64_t d = 0 if is_sparse(&data.rows) else data.rows.d
    frame.origin = <double*>take_zeros(arena, d, sizeof(double))
    frame.single_origin = <float*>take_zeros(arena, d, sizeof(float))
    # See kernels/screen.h, and for the 8, `_allow_for_factors`.
    frame.gamma = <float>ldexp(4.0 * data.rows.longest + 16 + 8 * data.cosine, -24)
    frame.scale = 1
    # Underflow costs each float64 term at most 2^-1022, which is 2^-142 in frame
    # units, and each float32 term 2^-126. The int8 screen takes square roots of such
    # losses: 4 |c| sqrt(d 2^-126) <= 2^-24 |c|^2 + d 2^-100.
    frame.tiny = <float>ldexp(data.rows.d, -90)
    return frame


cdef void fit_frame(
    Frame* frame, const Data* data, const double* centers, int32_t k
) noexcept nogil:
    """Put the origin at the mean of the centres that are not far from their median.

    The scale brings their typical distance from it to 1. It stays within what float32
    rows can be multiplied by, and no distance that the screen accepts can overflow.
    """
    cdef const double* kept[SAMPLE]
    cdef int[SAMPLE] exponents
    cdef int64_t d = data.rows.d, stride = ceil_div(k, clamp(data.rows.n // 16, 8, SAMPLE)), t
    cdef int sampled = <int>ceil_div(k, stride), count = 0, j
    cdef int reach = 20 if data.cosine else 100 if data.rows.single else 440
    for j in range(sampled):
        kept[j] = centers + j * stride * data.pitch
    if is_sparse(&data.rows):
        frame.scale = _scale_for(_typical_exponent(data, kept, sampled, NULL, exponents), 440)
        return
    _median(kept, sampled, d, frame.origin)
    cdef double typical = _typical_exponent(data, kept, sampled, frame.origin, exponents)
    for j in range(sampled):
        kept[count] = kept[j]
        count += exponents[j] <= typical + 4
    _average(kept, count, d, frame.origin)
    typical = _typical_exponent(data, kept, count, frame.origin, exponents)
    frame.scale = _scale_for(typical, reach)
    for t in range(d):
        frame.single_origin[t] = <float>frame.origin[t]
        if data.rows.single:
            frame.origin[t] = frame.single_origin[t]
    if data.cosine and data.rows.single:
        _allow_for_factors(frame, d)


cdef inline double _scale_for(double exponent, int reach) noexcept nogil:
    return ldexp(1, <int>clamp(-exponent / 2, -reach, reach))


cdef inline void _allow_for_factors(Frame* frame, int64_t d) noexcept nogil:
    """A float32 row that is brought to unit length in float32 moves by e <= 2.01 u scale.

    That changes a squared distance D <= 2 N by at most 2 e sqrt(D) + e^2 <= 8 u N + 1.1 u scale^2.
    """
    frame.tiny = <float>(ldexp(d, -90) + ldexp(frame.scale * frame.scale, -23))


cdef void _median(const double** rows, int count, int64_t d, double* out) noexcept nogil:
    """Of each feature, over a few of the rows."""
    cdef int64_t size = min(count, <int>MEDIAN_SAMPLE), stretch, width, i, j, t
    cdef double[MEDIAN_SAMPLE][STRETCH] ordered
    cdef double a, b
    for stretch in range(ceil_div(d, STRETCH)):
        width = min(d - stretch * STRETCH, <int64_t>STRETCH)
        for i in range(size):  # an insertion sort without branches
            memcpy(ordered[i], rows[i * count // size] + stretch * STRETCH, width * sizeof(double))
            for j in range(i):
                for t in range(width):
                    a, b = ordered[j][t], ordered[i][t]
                    ordered[j][t], ordered[i][t] = a if a < b else b, a if a > b else b
        memcpy(out + stretch * STRETCH, ordered[size // 2], width * sizeof(double))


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
        if origin == NULL:
            distance = rows[j][data.rows.d + NORM]
        else:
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

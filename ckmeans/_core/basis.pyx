"""A few orthonormal directions that hold nearly all of the centres' spread, if any do.

Any orthonormal basis gives valid bounds (see kernels/project.h). A poor one leaves more
candidates.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from .data cimport NARROW


cdef enum:
    SAMPLE = 128  # centres whose covariance turns each direction towards the leading ones
    PROBES = 6  # directions added between two looks at what is left

# The share of the spread that may be left out: about what int8 loses.
cdef double ENOUGH = 0.03


cdef int find_basis(
    const Data* data,
    const double* centers,
    int32_t k,
    const double* origin,
    int most,
    double* basis,
) noexcept nogil:
    """Return the number of directions, or 0. `basis` has room for `most` + 1 vectors.

    Each new direction comes from what the basis misses of a centre that it has not seen,
    which also measures how much it misses.
    """
    cdef int64_t d = data.rows.d, stride = max(k // SAMPLE, 2), t
    cdef double* probe = basis + most * d
    cdef double missed = 0, whole
    cdef int m = 0
    for m in range(most):
        for t in range(d):
            probe[t] = centers[(m * stride + 1 + m * stride // k) % k * data.pitch + t] - origin[t]
        whole = _dot(probe, probe, d)
        _remove_basis(probe, basis, m, d)
        missed += _dot(probe, probe, d) / whole / PROBES if whole > 0 else 0
        _times_covariance(data, probe, centers, k, stride, origin, basis + m * d)
        _orthonormalize(basis + m * d, basis, m, d)
        if (m + 1) % PROBES == 0:
            if missed <= ENOUGH:
                return m + 1
            # At this rate of decay, `most` directions would be far too few.
            if m + 1 >= 3 * PROBES and not missed < 12.0 / m:
                break
            missed = 0
    return min(m + 1, most) if data.path == NARROW else 0


cdef void _times_covariance(
    const Data* data,
    double* vector,
    const double* centers,
    int32_t k,
    int64_t stride,
    const double* origin,
    double* out,
) noexcept nogil:
    """One step of the power method. It first scales `vector` to length 1."""
    cdef const double* center
    cdef double weight
    cdef int64_t d = data.rows.d, j, t
    _normalize(vector, d)
    cdef double offset = _dot(origin, vector, d)
    for t in range(d):
        out[t] = 0
    for j in range((k + stride - 1) // stride):
        center = centers + j * stride * data.pitch
        weight = _dot(center, vector, d) - offset
        for t in range(d):
            out[t] += weight * (center[t] - origin[t])


cdef void _orthonormalize(double* vector, const double* basis, int m, int64_t d) noexcept nogil:
    """Gram-Schmidt. Twice is enough if the second round removes little (Kahan, Parlett).

    Otherwise the vector becomes zero, which leaves the basis a valid one.
    """
    cdef int64_t t
    _remove_basis(vector, basis, m, d)
    _normalize(vector, d)
    _remove_basis(vector, basis, m, d)
    if not 0.5 < _normalize(vector, d) < 2:
        for t in range(d):
            vector[t] = 0


cdef void _remove_basis(double* vector, const double* basis, int m, int64_t d) noexcept nogil:
    cdef double share
    cdef int64_t i, t
    for i in range(m):
        share = _dot(vector, basis + i * d, d)
        for t in range(d):
            vector[t] -= share * basis[i * d + t]


cdef double _normalize(double* vector, int64_t d) noexcept nogil:
    """Return the length before. A zero vector becomes NaN."""
    cdef double length = sqrt(_dot(vector, vector, d)), inverse = 1 / length
    cdef int64_t t
    for t in range(d):
        vector[t] *= inverse
    return length


cdef inline double _dot(const double* a, const double* b, int64_t d) noexcept nogil:
    cdef double s0 = 0, s1 = 0, s2 = 0, s3 = 0
    cdef int64_t t
    for t in range(d // 4):
        s0 += a[4 * t] * b[4 * t]
        s1 += a[4 * t + 1] * b[4 * t + 1]
        s2 += a[4 * t + 2] * b[4 * t + 2]
        s3 += a[4 * t + 3] * b[4 * t + 3]
    for t in range(d - d % 4, d):
        s0 += a[t] * b[t]
    return (s0 + s1) + (s2 + s3)

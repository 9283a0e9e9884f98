"""Values of every dtype, stride and byte order, converted to floats."""

from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .base cimport ceil_div
from .isa cimport prefetch, widen_half


cdef struct Half:
    uint16_t bits

ctypedef fused stored:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    Half
    float
    double


cdef void read_values(
    const Chunk* chunk, const int64_t* index, int64_t count, double* out
) noexcept nogil:
    """Convert the listed values, or the first ones if `index` is NULL."""
    cdef Band band
    start_band(&band, chunk)
    read_band(&band, index, count, out, 1, 0)


cdef void read_band(
    const Band* band, const int64_t* index, int64_t count, staged* out, int64_t pitch, int64_t step
) noexcept nogil:
    """Convert the listed rows of a band, or its first rows if `index` is NULL.

    They go `pitch` values apart, and the columns `step`: 1, or else as far as APART.
    """
    if count == 0:
        return
    if staged is uint16_t:
        _convert(<uint16_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == INT8:
        _convert(<int8_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == INT16:
        _convert(<int16_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == INT32:
        _convert(<int32_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == INT64:
        _convert(<int64_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == UINT8:
        _convert(<uint8_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == UINT16:
        _convert(<uint16_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == UINT32:
        _convert(<uint32_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == UINT64:
        _convert(<uint64_t*>NULL, band, index, count, out, pitch, step)
    elif band.element == FLOAT16:
        _convert(<Half*>NULL, band, index, count, out, pitch, step)
    elif band.element == FLOAT32:
        _convert(<float*>NULL, band, index, count, out, pitch, step)
    else:
        _convert(<double*>NULL, band, index, count, out, pitch, step)


cdef inline void _convert(
    stored* kind,
    const Band* band,
    const int64_t* index,
    int64_t count,
    staged* out,
    int64_t pitch,
    int64_t step,
) noexcept nogil:
    """The first four cases are the common forms of the last, as loops that run fast."""
    cdef const char* first = band.column[0]
    cdef int64_t stride = band.stride, offset, i, c
    cdef bint native = not band.swapped
    cdef char[8] flipped
    cdef const char* source
    cdef const char* column[BAND]
    cdef size_t byte
    if native and index == NULL and stride == sizeof(stored):
        if (stored is int64_t or stored is uint64_t) and staged is double:
            if _convert_short(first, count, stored is int64_t, <double*>out):
                return
        for i in range(count):
            _convert_one(kind, first + i * sizeof(stored), out + i)
    elif native and index == NULL and count >= BAND:
        for i in range(ceil_div(count, BAND)):
            offset = min(i * BAND, count - BAND)
            for c in range(BAND):
                _convert_one(kind, first + (offset + c) * stride, out + offset + c)
    elif native and index != NULL and band.width == BAND:
        for c in range(BAND):
            column[c] = band.column[c]
        for i in range(0 if step == 1 else count):
            offset = index[i] * stride
            for c in range(BAND):
                _convert_one(kind, column[c] + offset, out + i + c * (APART // sizeof(staged)))
        for i in range(count if step == 1 else 0):
            offset = index[i] * stride
            prefetch(band.following.column[i & (BAND - 1)] + offset)
            for c in range(BAND):
                _convert_one(kind, column[c] + offset, out + i * pitch + c)
    elif native and index != NULL:
        for c in range(band.width):
            first = band.column[c]
            for i in range(count):
                _convert_one(kind, first + index[i] * stride, out + i * pitch + c * step)
    else:
        for c in range(band.width):
            for i in range(count):
                source = band.column[c] + (i if index == NULL else index[i]) * stride
                if band.swapped:
                    for byte in range(sizeof(stored)):
                        flipped[byte] = source[sizeof(stored) - 1 - byte]
                    source = flipped
                _convert_one(kind, source, out + i * pitch + c * step)


cdef inline void _convert_one(stored* kind, const char* source, staged* out) noexcept nogil:
    cdef stored value
    memcpy(&value, source, sizeof(stored))  # the source need not be aligned
    if stored is Half:
        out[0] = <staged>widen_half(value.bits)
    else:
        out[0] = <staged>value


cdef inline bint _convert_short(
    const char* source, int64_t count, bint is_signed, double* out
) noexcept nogil:
    """Convert 64-bit integers, and return whether all had under 51 bits, as they must.

    Most vector units have no such conversion. But added to the bits of 1.5 * 2^52, they make a sum.
    """
    cdef uint64_t bias = <uint64_t>is_signed << 51, wide = 0, bits
    cdef double total
    cdef int64_t i
    for i in range(count):
        memcpy(&bits, source + i * sizeof(bits), sizeof(bits))
        wide |= bits + bias
        bits += 0x4338000000000000ULL
        memcpy(&total, &bits, sizeof(bits))
        out[i] = total - 1.5 * 2.0 ** 52
    return wide >> (51 + is_signed) == 0

from libc.stdint cimport int64_t, uint16_t

from .isa cimport TILE


cdef enum Element:
    INT8
    INT16
    INT32
    INT64
    UINT8
    UINT16
    UINT32
    UINT64
    FLOAT16
    FLOAT32
    FLOAT64


# Equally spaced values: those of one column, from row `start` on. Strides are in bytes.
cdef struct Chunk:
    const char* data
    int64_t stride
    int64_t start
    Element element
    bint swapped


# What rows are staged as. Float16 may stay as its bits, which the kernels widen far faster.
ctypedef fused staged:
    uint16_t
    float
    double

cdef enum:
    BAND = 8
    APART = TILE * 8  # bytes from one column to the next, where each is kept together


# Columns of one type, read side by side, since scattered stores cost more than loads.
cdef struct Band:
    const char* column[BAND]  # the address of row 0
    const Band* following  # to be fetched into the cache meanwhile, if this one is full
    int width
    int64_t stride
    Element element
    bint swapped


cdef void read_values(
    const Chunk* chunk, const int64_t* index, int64_t count, double* out
) noexcept nogil
cdef void read_band(
    const Band* band, const int64_t* index, int64_t count, staged* out, int64_t pitch, int64_t step
) noexcept nogil


cdef inline void start_band(Band* band, const Chunk* chunk) noexcept nogil:
    band.stride, band.element, band.swapped = chunk.stride, chunk.element, chunk.swapped
    band.width, band.column[0] = 1, chunk.data - chunk.start * chunk.stride

from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .isa cimport Batch, Kernels
from .rows cimport Chunk, Rows
from .team cimport Team


# How to find nearest centres. All give the same bits; only tests name one.
cdef enum Path:
    BY_COST
    PLAIN  # every distance by the definition, without bounds
    FLOATS  # the float32 screen
    MEASURED  # the same, after the exact distance to the row's own centre
    SHORTS  # the int16 screen, where there is one
    BYTES  # the int8 screen, where there is one
    NARROW  # the screen after a projection
    NEARBY  # the float32 screen, against the centres near the row's own


# What one call works on, and with. The caller sets the fields above the gap.
cdef struct Data:
    Rows rows
    Chunk weights  # every weight is 1 if its data are NULL
    double weight_scale  # a power of two that brings the largest weight near 1
    const int32_t* held  # NULL, or the cluster that each row must stay in, or -1
    Kernels kernels
    Team team
    Path path

    bint has_tiles  # the memory promise leaves room for each thread's tile
    int batch  # the most rows to fetch at once
    char* staging
    int64_t staging_each


cdef Status open_data(Data* data, int64_t k, Arena* arena) noexcept nogil
cdef void fetch(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil
cdef void fetch_weights(
    const Data* data, const int64_t* index, int64_t count, double* out
) noexcept nogil


cdef inline double value_at(const Batch* batch, int r, int64_t t) noexcept nogil:
    if batch.single:
        return (<const float*>batch.row[r])[t]
    return (<const double*>batch.row[r])[t]


cdef inline bint is_held(const Data* data, int64_t row) noexcept nogil:
    return data.held != NULL and data.held[row] >= 0


cdef inline int list_rows(
    int64_t start, int64_t stop, int most, int64_t* out
) noexcept nogil:
    """List up to `most` rows of a range, and return how many."""
    cdef int count = <int>min(max(stop - start, 0), <int64_t>most), r
    for r in range(count):
        out[r] = start + r
    return count

from libc.stdint cimport int64_t

from .isa cimport Ahead, Batch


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


cdef struct Column:
    const Chunk* chunks
    int64_t count


# X, where its owner keeps it: an array (`first` and `column_stride`) or a frame.
cdef struct Rows:
    int64_t n, d
    Chunk first
    int64_t column_stride
    const Column* columns  # NULL for an array
    const int64_t* subset  # if not NULL, row i is row subset[i] of X
    int64_t row_bytes
    bint single  # float32 holds every value exactly
    bint in_place  # the kernels can read the rows as they lie


cdef Rows array_rows(
    Chunk first, int64_t column_stride, int64_t n, int64_t d
) noexcept nogil
cdef Rows frame_rows(const Column* columns, int64_t n, int64_t d) noexcept nogil
cdef Rows subset_of(Rows rows, const int64_t* subset, int64_t n) noexcept nogil
cdef int64_t staging_bytes(const Rows* rows) noexcept nogil
cdef void load_batch(
    const Rows* rows, const int64_t* index, int count, char* staging, Batch* batch
) noexcept nogil
cdef Ahead rows_ahead(const Rows* rows, const int64_t* index, int count) noexcept nogil
cdef void prefetch_rows(
    const Rows* rows, const int64_t* index, int64_t count
) noexcept nogil
cdef void read_row(const Rows* rows, int64_t row, double* out) noexcept nogil
cdef void read_values(
    const Chunk* chunk, const int64_t* index, int64_t count, double* out
) noexcept nogil


cdef inline bint rows_lie_together(const Rows* rows) noexcept nogil:
    """Whether row i is the contiguous bytes at i times the stride."""
    return rows.column_stride * rows.d == rows.row_bytes and rows.subset == NULL

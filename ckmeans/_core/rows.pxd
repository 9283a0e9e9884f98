from libc.stdint cimport int32_t, int64_t

from .convert cimport Chunk, Element
from .isa cimport Ahead, Batch, Frame, Kernels, Tile


cdef struct Column:
    const Chunk* chunks
    int64_t count


# int32 or int64 values, side by side.
cdef struct Indices:
    const void* data
    bint wide


# X, where its owner keeps it: an array (`first` and `column_stride`), a frame (`columns`), or
# a CSR matrix, whose values are `first`.
cdef struct Rows:
    int64_t n, d
    Chunk first
    int64_t column_stride
    const Column* columns  # NULL but for a frame
    Indices indptr, indices  # their data are NULL but for a sparse matrix
    int64_t row_bytes  # on average
    bint single  # float32 holds every value exactly
    bint half  # every column is float16
    bint in_place  # the kernels can read the rows as they lie

    # Row i is row sample[subset[i]] of X. Either may be NULL.
    const int64_t* subset
    Indices sample

    bint by_entries  # see `is_sparse`
    int64_t longest  # the most values that a row stores
    bint repeats  # some sparse row stores a column twice
    bint logical  # its values are booleans, whose sum is at most 1


cdef Rows array_rows(
    Chunk first, int64_t column_stride, int64_t n, int64_t d
) noexcept nogil
cdef Rows frame_rows(const Column* columns, int64_t n, int64_t d) noexcept nogil
cdef Rows sparse_rows(
    Chunk values, Indices indices, Indices indptr, int64_t n, int64_t d
) noexcept nogil
cdef int64_t staging_bytes(const Rows* rows) noexcept nogil
cdef void load_batch(
    const Kernels* kernels,
    const Rows* rows,
    const int64_t* index,
    int count,
    bint narrow,
    char* staging,
    Batch* batch,
) noexcept nogil
cdef bint suits_columns(const Rows* rows) noexcept nogil
cdef void pack_columns(
    const Kernels* kernels, const Rows* rows, const int64_t* index, const Frame* frame, Tile* tile
) noexcept nogil
cdef Ahead rows_ahead(const Rows* rows, const int64_t* index, int count) noexcept nogil
cdef void prefetch_rows(
    const Rows* rows, const int64_t* index, int64_t count
) noexcept nogil


cdef inline int64_t index_at(Indices indices, int64_t i) noexcept nogil:
    if indices.wide:
        return (<const int64_t*>indices.data)[i]
    return (<const int32_t*>indices.data)[i]


cdef inline bint is_csr(const Rows* rows) noexcept nogil:
    return rows.indptr.data != NULL


cdef inline bint is_sparse(const Rows* rows) noexcept nogil:
    """Whether rows come as entries. Those of a narrow CSR matrix are spread into batches."""
    return rows.by_entries


cdef inline bint is_whole(const Rows* rows) noexcept nogil:
    return rows.subset == NULL and rows.sample.data == NULL


cdef inline int64_t row_in_x(const Rows* rows, int64_t row) noexcept nogil:
    if rows.subset != NULL:
        row = rows.subset[row]
    return row if rows.sample.data == NULL else index_at(rows.sample, row)


cdef inline const int64_t* rows_in_x(
    const Rows* rows, const int64_t* index, int64_t count, int64_t* room
) noexcept nogil:
    cdef int64_t r
    if is_whole(rows):
        return index
    for r in range(count):
        room[r] = row_in_x(rows, index[r])
    return room


cdef inline bint rows_lie_together(const Rows* rows) noexcept nogil:
    """Whether row i of X is the contiguous bytes at i times the stride."""
    return rows.column_stride * rows.d == rows.row_bytes

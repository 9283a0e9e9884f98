from libc.stdint cimport int32_t, int64_t, uint64_t

from .base cimport Arena, Status, ceil_div
from .convert cimport Chunk
from .isa cimport OF_DOUBLES, OF_SINGLES, TILE, Batch, Entries, Kernels, prefetch
from .rows cimport Rows, is_sparse, prefetch_rows, row_in_x
from .staged cimport Staged
from .team cimport Team
from .tuning cimport exact_cost, sparse_exact_cost


# How to find nearest centres. All give the same bits; only tests name one.
cdef enum Path:
    BY_COST
    PLAIN  # every distance by the definition, without bounds
    FLOATS  # the float32 screen
    MEASURED  # the same, after the exact distance to the row's own centre
    DIRECT  # the float32 screen, of rows that are not transposed
    SHORTS  # the int16 screen, where there is one
    BYTES  # the int8 screen, where there is one
    NARROW  # the screen after a projection
    NEARBY  # the float32 screen, against the centres near the row's own
    GROUPS  # the float32 screen, against the groups of centres that their bounds leave


# What one call works on, and with. The caller sets the fields above the gap, and zeroes the rest.
cdef struct Data:
    Rows rows
    Chunk weights  # every weight is 1 if its data are NULL
    double weight_scale  # a power of two that brings the largest weight near 1
    const int32_t* held  # NULL, or the cluster that each row must stay in, or -1
    bint cosine  # rows count at unit length; a squared distance is then 2 (1 - cos)
    bint single  # centres are published as float32
    Kernels kernels
    Team* team
    Path path
    int64_t widest_spread  # CSR rows of up to so many columns are worked on as dense ones

    int64_t pitch  # from one centre to the next; see centers.pxd
    bint has_tiles  # the memory promise leaves room for each thread's tile
    int batch  # the most rows to fetch at once
    char* staging
    int64_t staging_each
    Staged* staged  # for each thread
    double spare_bytes  # of the memory promise

    # What `survey` finds, by row of X.
    const double* factors  # those that give unit length; NULL if there is no room for them
    const uint64_t* blank  # a bit for each row of zeros; NULL if there is none
    double blank_weight


cdef Status open_data(Data* data, int64_t k, Arena* arena) noexcept nogil
cdef Data subset_of(
    const Data* data, const int64_t* rows, int64_t n, const double* weights
) noexcept nogil
cdef void fetch(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil
cdef void fetch_floats(
    const Data* data, int thread, const int64_t* index, int count, Batch* batch
) noexcept nogil
cdef double fetch_entries(
    const Data* data, int thread, int64_t row, Entries* entries
) noexcept nogil
cdef void read_row(const Data* data, int thread, int64_t row, double* out) noexcept nogil
cdef void fetch_weights(
    const Data* data, const int64_t* index, int64_t count, double* out
) noexcept nogil


cdef inline void fetch_soon(const Data* data, const int64_t* index, int64_t count) noexcept nogil:
    cdef int64_t r
    prefetch_rows(&data.rows, index, count)
    for r in range(count if data.factors != NULL else 0):
        prefetch(data.factors + row_in_x(&data.rows, index[r]))


cdef inline char* staging_of(const Data* data, int thread) noexcept nogil:
    return data.staging + thread * data.staging_each


cdef inline double value_at(const Batch* batch, int r, int64_t t) noexcept nogil:
    cdef double factor = batch.factor[r] if batch.scaled else 1
    if batch.type == OF_SINGLES:
        return (<const float*>batch.row[r])[t] * factor
    return (<const double*>batch.row[r])[t] * factor


cdef inline Batch* lone_row(Batch* batch, const double* values, int64_t d) noexcept nogil:
    batch.row[0], batch.d, batch.count, batch.type, batch.scaled = values, d, 1, OF_DOUBLES, False
    return batch


cdef inline double distance_cost(const Data* data) noexcept nogil:
    """Of one float64 distance from a row."""
    if is_sparse(&data.rows):
        return sparse_exact_cost(data.rows.row_bytes)
    return exact_cost(data.rows.d)


cdef inline bint is_blank(const Data* data, int64_t row) noexcept nogil:
    if data.blank == NULL:
        return False
    row = row_in_x(&data.rows, row)
    return data.blank[row // 64] >> (row % 64) & 1


cdef inline bint is_held(const Data* data, int64_t row) noexcept nogil:
    return data.held != NULL and data.held[row] >= 0


cdef inline int tile_weights(const Data* data, int64_t tile, double* out) noexcept nogil:
    """Fetch the weights of the rows from TILE * tile on, and return how many."""
    cdef int64_t[TILE] rows
    cdef int count = list_rows(tile * TILE, data.rows.n, TILE, rows)
    fetch_weights(data, rows, count, out)
    return count


cdef inline void weigh_labels(
    const Data* data, const int32_t* labels, int64_t k, double* out
) noexcept nogil:
    """Sum the scaled weights of each label's rows."""
    cdef double[TILE] weights
    cdef int64_t tile, r
    for r in range(k):
        out[r] = 0
    for tile in range(ceil_div(data.rows.n, TILE)):
        for r in range(tile_weights(data, tile, weights)):
            out[labels[tile * TILE + r]] += weights[r]


cdef inline int list_rows(
    int64_t start, int64_t stop, int most, int64_t* out
) noexcept nogil:
    """List up to `most` rows of a range, and return how many."""
    cdef int count = <int>min(max(stop - start, 0), <int64_t>most), r
    for r in range(count):
        out[r] = start + r
    return count

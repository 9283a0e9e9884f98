"""One view of X for every dtype and layout. All other modules see only batches."""

from libc.stdint cimport (
    INT64_MAX,
    int8_t,
    int16_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
    uintptr_t,
)
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from .base cimport CACHE_LINE, ceil_div
from .isa cimport OF_BYTES, OF_DOUBLES, OF_HALVES, OF_SINGLES, prefetch, widen_half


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

ctypedef fused real:
    float
    double

cdef enum:
    BAND = 8


# Columns of one type, read side by side, since scattered stores cost more than loads.
cdef struct Band:
    const char* column[BAND]  # the address of row 0
    int width
    int64_t stride
    Element element
    bint swapped


cdef int[11] SIZES = [1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8]  # by Element


cdef Rows array_rows(
    Chunk first, int64_t column_stride, int64_t n, int64_t d
) noexcept nogil:
    cdef int size = SIZES[<int>first.element]
    cdef bint aligned = (<uintptr_t>first.data | <uintptr_t>first.stride) % size == 0
    return Rows(
        n=n,
        d=d,
        first=first,
        column_stride=column_stride,
        columns=NULL,
        indptr=Indices(NULL, False),
        indices=Indices(NULL, False),
        row_bytes=d * size,
        single=_fits_float32(first.element),
        in_place=(
            (first.element >= FLOAT16 or first.element == UINT8)
            and (column_stride == size or d == 1)
            and aligned
            and not first.swapped
        ),
        subset=NULL,
        sample=Indices(NULL, False),
        longest=d,
        repeats=False,
        logical=False,
    )


cdef Rows frame_rows(const Column* columns, int64_t n, int64_t d) noexcept nogil:
    """The chunks of one column are not empty, and have one element type."""
    cdef Rows rows = array_rows(columns[0].chunks[0], 0, n, d)
    cdef int64_t t
    rows.columns = columns
    rows.in_place = False
    rows.row_bytes = 0
    for t in range(d):
        rows.row_bytes += SIZES[<int>columns[t].chunks[0].element]
        rows.single &= _fits_float32(columns[t].chunks[0].element)
    return rows


cdef Rows sparse_rows(
    Chunk values, Indices indices, Indices indptr, int64_t n, int64_t d
) noexcept nogil:
    """`longest` and `repeats` are left to `check_sparse`."""
    cdef Rows rows = array_rows(values, 0, n, d)
    cdef int64_t each = SIZES[<int>values.element] + (8 if indices.wide else 4)
    rows.indices, rows.indptr, rows.in_place = indices, indptr, False
    rows.row_bytes = max(index_at(indptr, n), 0) * each // n + (8 if indptr.wide else 4)
    return rows


cdef inline bint _fits_float32(Element element) noexcept nogil:
    return SIZES[<int>element] <= 2 or element == FLOAT32


cdef int64_t staging_bytes(const Rows* rows) noexcept nogil:
    """The room that `load_batch` needs for each row."""
    cdef int64_t size = rows.d * (4 if rows.single else 8)
    if rows.in_place and rows.first.element >= FLOAT32:
        return 0
    if size <= 2 * CACHE_LINE:
        return size
    # An odd number of lines, or a column's values would all fall in one cache set.
    return (ceil_div(size, CACHE_LINE) | 1) * CACHE_LINE


cdef void load_batch(
    const Rows* rows, const int64_t* index, int count, bint narrow, char* staging, Batch* batch
) noexcept nogil:
    """Present the listed rows of X to the kernels, converted into `staging` if need be.

    Unless `narrow` types are welcome, they come as float32 or float64.
    """
    cdef const char* data = rows.first.data
    cdef int64_t stride = rows.first.stride
    cdef int r
    batch.scaled = False
    batch.d = rows.d
    batch.count = count
    batch.type = OF_SINGLES if rows.single else OF_DOUBLES
    if rows.in_place and (narrow or rows.first.element >= FLOAT32):
        if rows.first.element < FLOAT32:
            batch.type = OF_BYTES if rows.first.element == UINT8 else OF_HALVES
        for r in range(count):
            batch.row[r] = data + index[r] * stride
        return
    stride = staging_bytes(rows)
    for r in range(count):
        batch.row[r] = staging + r * stride
    if rows.single:
        _read_rows(rows, index, count, <float*>staging, stride // sizeof(float))
    else:
        _read_rows(rows, index, count, <double*>staging, stride // sizeof(double))


cdef Ahead rows_ahead(const Rows* rows, const int64_t* index, int count) noexcept nogil:
    """The hardware keeps up with short rows by itself."""
    if not (rows_lie_together(rows) and is_whole(rows)) or rows.row_bytes < CACHE_LINE // 2:
        count = 0
    return Ahead(rows.first.data, index, rows.first.stride, rows.column_stride, count)


cdef void prefetch_rows(const Rows* rows, const int64_t* index, int64_t count) noexcept nogil:
    """Start on the first lines of scattered rows; the hardware follows from there."""
    cdef int64_t last = min(rows.row_bytes, 4 * CACHE_LINE) - 1, r, line
    cdef const char* row
    for r in range(count if rows_lie_together(rows) else 0):
        row = rows.first.data + row_in_x(rows, index[r]) * rows.first.stride
        for line in range(last // CACHE_LINE + 1):
            prefetch(row + line * CACHE_LINE)
        prefetch(row + last)


cdef void read_values(
    const Chunk* chunk, const int64_t* index, int64_t count, double* out
) noexcept nogil:
    """Convert the listed values, or the first ones if `index` is NULL."""
    cdef Band band
    _start(&band, chunk)
    _read(&band, index, count, out, 1)


cdef inline void _start(Band* band, const Chunk* chunk) noexcept nogil:
    band.stride, band.element, band.swapped = chunk.stride, chunk.element, chunk.swapped
    band.width, band.column[0] = 1, chunk.data - chunk.start * chunk.stride


cdef void _read_rows(
    const Rows* rows, const int64_t* index, int count, real* out, int64_t pitch
) noexcept nogil:
    """Walk X in the direction in which its values lie closest."""
    cdef int64_t t = 0, r, c
    cdef Band band
    _start(&band, &rows.first)
    if rows.columns != NULL:
        _read_frame(rows, index, count, out, pitch)
    elif rows.d >= 8 and llabs(rows.column_stride) <= llabs(rows.first.stride):
        band.stride = rows.column_stride
        for r in range(count):
            band.column[0] = rows.first.data + index[r] * rows.first.stride
            _read(&band, NULL, rows.d, out + r * pitch, 1)
    else:
        while t < rows.d:
            band.width = <int>min(rows.d - t, <int64_t>BAND)
            for c in range(band.width):
                band.column[c] = rows.first.data + (t + c) * rows.column_stride
            _read(&band, index, count, out + t, pitch)
            t += band.width


cdef void _read_frame(
    const Rows* rows, const int64_t* index, int count, real* out, int64_t pitch
) noexcept nogil:
    """Read neighbouring columns together where one chunk of each holds all the rows."""
    cdef int64_t low = INT64_MAX, high = 0, t = 0, r
    cdef const Chunk* chunk
    cdef Band band
    for r in range(count):
        low, high = min(low, index[r]), max(high, index[r])
    while t < rows.d:
        chunk = _chunk_holding(&rows.columns[t], low, high)
        if chunk == NULL:
            for r in range(count):
                _start(&band, _chunk_holding(&rows.columns[t], index[r], index[r]))
                _read(&band, index + r, 1, out + r * pitch + t, pitch)
        else:
            _start(&band, chunk)
            while band.width < min(rows.d - t, <int64_t>BAND):
                if not _join(&band, _chunk_holding(&rows.columns[t + band.width], low, high)):
                    break
            _read(&band, index, count, out + t, pitch)
        t += band.width


cdef inline const Chunk* _chunk_holding(
    const Column* column, int64_t first, int64_t last
) noexcept nogil:
    cdef int64_t low = 0, high = column.count, middle
    while high - low > 1:
        middle = (low + high) // 2
        if column.chunks[middle].start <= first:
            low = middle
        else:
            high = middle
    if high < column.count and column.chunks[high].start <= last:
        return NULL
    return &column.chunks[low]


cdef inline bint _join(Band* band, const Chunk* chunk) noexcept nogil:
    if chunk == NULL or chunk.stride != band.stride:
        return False
    if chunk.element != band.element or chunk.swapped != band.swapped:
        return False
    band.column[band.width] = chunk.data - chunk.start * chunk.stride
    band.width += 1
    return True


cdef void _read(
    const Band* band, const int64_t* index, int64_t count, real* out, int64_t pitch
) noexcept nogil:
    """Convert the listed rows of a band, or its first rows if `index` is NULL."""
    if count == 0:
        return
    if band.element == INT8:
        _convert(<int8_t*>NULL, band, index, count, out, pitch)
    elif band.element == INT16:
        _convert(<int16_t*>NULL, band, index, count, out, pitch)
    elif band.element == INT32:
        _convert(<int32_t*>NULL, band, index, count, out, pitch)
    elif band.element == INT64:
        _convert(<int64_t*>NULL, band, index, count, out, pitch)
    elif band.element == UINT8:
        _convert(<uint8_t*>NULL, band, index, count, out, pitch)
    elif band.element == UINT16:
        _convert(<uint16_t*>NULL, band, index, count, out, pitch)
    elif band.element == UINT32:
        _convert(<uint32_t*>NULL, band, index, count, out, pitch)
    elif band.element == UINT64:
        _convert(<uint64_t*>NULL, band, index, count, out, pitch)
    elif band.element == FLOAT16:
        _convert(<Half*>NULL, band, index, count, out, pitch)
    elif band.element == FLOAT32:
        _convert(<float*>NULL, band, index, count, out, pitch)
    else:
        _convert(<double*>NULL, band, index, count, out, pitch)


cdef inline void _convert(
    stored* kind, const Band* band, const int64_t* index, int64_t count, real* out, int64_t pitch
) noexcept nogil:
    """The first three cases are the common forms of the last, as loops that run fast."""
    cdef const char* first = band.column[0]
    cdef int64_t stride = band.stride, offset, i, c
    cdef bint native = not band.swapped
    cdef char[8] flipped
    cdef const char* source
    cdef size_t byte
    if native and index == NULL and stride == sizeof(stored):
        for i in range(count):
            _convert_one(kind, first + i * sizeof(stored), out + i)
    elif native and index != NULL and band.width == BAND:
        for i in range(count):
            offset = index[i] * stride
            for c in range(BAND):
                _convert_one(kind, band.column[c] + offset, out + i * pitch + c)
    elif native and index != NULL:
        for c in range(band.width):
            for i in range(count):
                _convert_one(kind, band.column[c] + index[i] * stride, out + i * pitch + c)
    else:
        for c in range(band.width):
            for i in range(count):
                source = band.column[c] + (i if index == NULL else index[i]) * stride
                if band.swapped:
                    for byte in range(sizeof(stored)):
                        flipped[byte] = source[sizeof(stored) - 1 - byte]
                    source = flipped
                _convert_one(kind, source, out + i * pitch + c)


cdef inline void _convert_one(stored* kind, const char* source, real* out) noexcept nogil:
    cdef stored value
    memcpy(&value, source, sizeof(stored))  # the source need not be aligned
    if stored is Half:
        out[0] = widen_half(value.bits)
    else:
        out[0] = <real>value

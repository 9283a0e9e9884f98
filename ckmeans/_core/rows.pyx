"""One view of X for every dtype and layout. All other modules see only batches."""

from libc.stdint cimport (
    int8_t,
    int16_t,
    int32_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
    uintptr_t,
)
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from .base cimport CACHE_LINE, ceil_div
from .isa cimport prefetch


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
        row_bytes=d * size,
        single=_fits_float32(first.element),
        in_place=(
            first.element >= FLOAT32
            and (column_stride == size or d == 1)
            and aligned
            and not first.swapped
        ),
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


cdef inline bint _fits_float32(Element element) noexcept nogil:
    return SIZES[<int>element] <= 2 or element == FLOAT32


cdef int64_t staging_bytes(const Rows* rows) noexcept nogil:
    """The room that `load_batch` needs for each row."""
    cdef int64_t size = rows.d * (4 if rows.single else 8)
    if rows.in_place:
        return 0
    if size <= 2 * CACHE_LINE:
        return size
    # An odd number of lines, or a column's values would all fall in one cache set.
    return (ceil_div(size, CACHE_LINE) | 1) * CACHE_LINE


cdef void load_batch(
    const Rows* rows, const int64_t* index, int count, char* staging, Batch* batch
) noexcept nogil:
    """Present the listed rows to the kernels, converted into `staging` if need be."""
    cdef const char* data = rows.first.data
    cdef int64_t stride = rows.first.stride
    cdef int r
    batch.d = rows.d
    batch.count = count
    batch.single = rows.single
    if rows.in_place:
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


cdef inline bint _rows_lie_together(const Rows* rows) noexcept nogil:
    return rows.column_stride * rows.d == rows.row_bytes


cdef Ahead rows_ahead(const Rows* rows, const int64_t* index, int count) noexcept nogil:
    """The hardware keeps up with short rows by itself."""
    if not _rows_lie_together(rows) or rows.row_bytes < CACHE_LINE // 2:
        count = 0
    return Ahead(rows.first.data, index, rows.first.stride, rows.column_stride, count)


cdef void prefetch_rows(const Rows* rows, const int64_t* index, int64_t count) noexcept nogil:
    """Start on the first lines of scattered rows; the hardware follows from there."""
    cdef int64_t last = min(rows.row_bytes, 4 * CACHE_LINE) - 1, r, line
    cdef const char* row
    for r in range(count if _rows_lie_together(rows) else 0):
        row = rows.first.data + index[r] * rows.first.stride
        for line in range(last // CACHE_LINE + 1):
            prefetch(row + line * CACHE_LINE)
        prefetch(row + last)


cdef void read_row(const Rows* rows, int64_t row, double* out) noexcept nogil:
    _read_rows(rows, &row, 1, out, rows.d)


cdef void read_values(
    const Chunk* chunk, const int64_t* index, int64_t count, double* out
) noexcept nogil:
    _read(chunk, index, count, out, 1)


cdef void _read_rows(
    const Rows* rows, const int64_t* index, int count, real* out, int64_t pitch
) noexcept nogil:
    """Walk X in the direction in which its values lie closest."""
    cdef Chunk line = rows.first
    cdef int64_t r, t
    if rows.columns != NULL:
        for t in range(rows.d):
            _read_column(&rows.columns[t], index, count, out + t, pitch)
    elif rows.d >= 8 and llabs(rows.column_stride) <= llabs(rows.first.stride):
        line.stride = rows.column_stride
        for r in range(count):
            line.data = rows.first.data + index[r] * rows.first.stride
            _read(&line, NULL, rows.d, out + r * pitch, 1)
    else:
        for t in range(rows.d):
            line.data = rows.first.data + t * rows.column_stride
            _read(&line, index, count, out + t, pitch)


cdef void _read_column(
    const Column* column, const int64_t* index, int count, real* out, int64_t step
) noexcept nogil:
    """Read each run of rows that lie in one chunk."""
    cdef int64_t low, high, middle
    cdef int first = 0, stop
    if column.count == 1:
        _read(column.chunks, index, count, out, step)
        return
    while first < count:
        low, high = 0, column.count
        while high - low > 1:
            middle = (low + high) // 2
            if column.chunks[middle].start <= index[first]:
                low = middle
            else:
                high = middle
        stop = first + 1
        while (
            stop < count
            and column.chunks[low].start <= index[stop]
            and (high == column.count or index[stop] < column.chunks[high].start)
        ):
            stop += 1
        _read(&column.chunks[low], index + first, stop - first, out + first * step, step)
        first = stop


cdef void _read(
    const Chunk* chunk, const int64_t* index, int64_t count, real* out, int64_t step
) noexcept nogil:
    """Convert the listed values to out[::step], or the first ones if `index` is NULL."""
    if chunk.element == INT8:
        _convert(<int8_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == INT16:
        _convert(<int16_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == INT32:
        _convert(<int32_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == INT64:
        _convert(<int64_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == UINT8:
        _convert(<uint8_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == UINT16:
        _convert(<uint16_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == UINT32:
        _convert(<uint32_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == UINT64:
        _convert(<uint64_t*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == FLOAT16:
        _convert(<Half*>NULL, chunk[0], index, count, out, step)
    elif chunk.element == FLOAT32:
        _convert(<float*>NULL, chunk[0], index, count, out, step)
    else:
        _convert(<double*>NULL, chunk[0], index, count, out, step)


cdef inline void _convert(
    stored* kind,
    Chunk chunk,
    const int64_t* index,
    int64_t count,
    real* out,
    int64_t step,
) noexcept nogil:
    """The first two loops are the common cases of the third, in forms that run fast."""
    cdef char[8] flipped
    cdef const char* source
    cdef int64_t i
    cdef size_t byte
    if index != NULL and not chunk.swapped:
        for i in range(count):
            source = chunk.data + (index[i] - chunk.start) * chunk.stride
            _convert_one(kind, source, out + i * step)
    elif chunk.stride == sizeof(stored) and step == 1 and not chunk.swapped:
        for i in range(count):
            _convert_one(kind, chunk.data + i * sizeof(stored), out + i)
    else:
        for i in range(count):
            source = chunk.data + chunk.stride * (
                i if index == NULL else index[i] - chunk.start
            )
            if chunk.swapped:
                for byte in range(sizeof(stored)):
                    flipped[byte] = source[sizeof(stored) - 1 - byte]
                source = flipped
            _convert_one(kind, source, out + i * step)


cdef inline void _convert_one(stored* kind, const char* source, real* out) noexcept nogil:
    cdef stored value
    memcpy(&value, source, sizeof(stored))  # the source need not be aligned
    if stored is Half:
        out[0] = _widen(value.bits)
    else:
        out[0] = <real>value


cdef inline float _widen(uint32_t half) noexcept nogil:
    """float16 to float32, without branches and without subnormal arithmetic."""
    cdef uint32_t exponent = half & 0x7C00u
    cdef uint32_t subnormal = -<uint32_t>(exponent == 0)
    cdef uint32_t special = -<uint32_t>(exponent == 0x7C00u)
    # Rebias the exponent. A subnormal gains a leading one, worth 2^-14, to subtract.
    cdef uint32_t bits = ((half & 0x7FFFu) << 13) + (112u << 23)
    cdef uint32_t excess = subnormal & (113u << 23)
    cdef float value, surplus
    bits += (special & (112u << 23)) + (subnormal & (1u << 23))
    memcpy(&value, &bits, 4)
    memcpy(&surplus, &excess, 4)
    value -= surplus
    memcpy(&bits, &value, 4)
    bits |= (half & 0x8000u) << 16
    memcpy(&value, &bits, 4)
    return value

"""One view of X for every dtype and layout. Other modules see only batches and tiles."""

from libc.stdint cimport INT64_MAX, uint16_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memset

from .base cimport CACHE_LINE, ceil_div
from .convert cimport (
    APART,
    BAND,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    UINT8,
    Band,
    read_band,
    staged,
    start_band,
)
from .isa cimport OF_BYTES, OF_DOUBLES, OF_HALVES, OF_SINGLES, TILE, prefetch


cdef int[11] SIZES = [1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8]  # by Element


cdef Rows array_rows(
    Chunk first, int64_t column_stride, int64_t n, int64_t d
) noexcept nogil:
    cdef int size = SIZES[<int>first.element]
    cdef bint aligned = (<uintptr_t>first.data | <uintptr_t>first.stride) % size == 0
    cdef Rows rows
    memset(&rows, 0, sizeof(rows))
    rows.n, rows.d, rows.first, rows.column_stride = n, d, first, column_stride
    rows.row_bytes, rows.longest = d * size, d
    rows.single, rows.half = _fits_float32(first.element), first.element == FLOAT16
    rows.in_place = (
        _suits_kernels(first.element)
        and (column_stride == size or d == 1)
        and aligned
        and not first.swapped
    )
    return rows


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
        rows.half &= columns[t].chunks[0].element == FLOAT16
    return rows


cdef Rows sparse_rows(
    Chunk values, Indices indices, Indices indptr, int64_t n, int64_t d
) noexcept nogil:
    """`by_entries`, `longest` and `repeats` are left to `open_data`."""
    cdef Rows rows = array_rows(values, 0, n, d)
    cdef int64_t each = SIZES[<int>values.element] + (8 if indices.wide else 4)
    rows.indices, rows.indptr, rows.in_place = indices, indptr, False
    rows.row_bytes = max(index_at(indptr, n), 0) * each // n + (8 if indptr.wide else 4)
    return rows


cdef inline bint _fits_float32(Element element) noexcept nogil:
    return SIZES[<int>element] <= 2 or element == FLOAT32


cdef inline bint _suits_kernels(Element element) noexcept nogil:
    return element >= FLOAT16 or element == UINT8


cdef inline int _type_of(Element element) noexcept nogil:
    if element >= FLOAT32:
        return OF_SINGLES if element == FLOAT32 else OF_DOUBLES
    return OF_BYTES if element == UINT8 else OF_HALVES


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
    const Kernels* kernels,
    const Rows* rows,
    const int64_t* index,
    int count,
    bint narrow,
    char* staging,
    Batch* batch,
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
        batch.type = _type_of(rows.first.element)
        for r in range(count):
            batch.row[r] = data + index[r] * stride
        return
    stride = staging_bytes(rows)
    for r in range(count):
        batch.row[r] = staging + r * stride
    if not (rows.d >= BAND and _by_columns(rows) and _is_run(index, count)):
        kernels = NULL
    if rows.half and narrow and kernels == NULL:
        batch.type = OF_HALVES
        _read_rows(kernels, rows, index, count, <uint16_t*>staging, stride // sizeof(uint16_t))
    elif rows.single:
        _read_rows(kernels, rows, index, count, <float*>staging, stride // sizeof(float))
    else:
        _read_rows(kernels, rows, index, count, <double*>staging, stride // sizeof(double))


cdef bint suits_columns(const Rows* rows) noexcept nogil:
    """Whether `pack_columns` is the quicker way into a tile."""
    return not (rows.in_place or is_csr(rows)) and _by_columns(rows)


cdef void pack_columns(
    const Kernels* kernels, const Rows* rows, const int64_t* index, const Frame* frame, Tile* tile
) noexcept nogil:
    """Load the listed rows of X into a tile that has its count. It holds columns too."""
    cdef int64_t low = INT64_MAX, high = 0, t = 0, r
    cdef bint is_run = tile.count == TILE and _is_run(index, TILE)
    cdef double[BAND * TILE] room
    cdef Batch columns
    cdef Band band
    for r in range(tile.count):
        low, high = min(low, index[r]), max(high, index[r])
    if tile.count < TILE:
        memset(room, 0, sizeof(room))
    while t < rows.d:
        _find_band(rows, t, low, high, &band)
        columns.count, columns.scaled = max(band.width, 1), False
        columns.type = OF_SINGLES if rows.single else OF_DOUBLES
        for r in range(columns.count):
            columns.row[r] = room + r * TILE
        if band.width == 0 and rows.single:
            _read_parted(&rows.columns[t], index, tile.count, <float*>room, 1)
        elif band.width == 0:
            _read_parted(&rows.columns[t], index, tile.count, <double*>room, 1)
        elif is_run and _is_plain(&band) and (rows.single or band.element == FLOAT64):
            columns.type = _type_of(band.element)
            for r in range(band.width):
                columns.row[r] = band.column[r] + low * band.stride
        elif rows.single:
            _read_apart(&band, index, is_run, tile.count, <float*>room)
        else:
            _read_apart(&band, index, is_run, tile.count, <double*>room)
        if rows.d > BAND:
            _prefetch_band(&band, high + 1, high + 1 - low)
        kernels.pack_columns(tile, &columns, t, rows.d, frame)
        t += columns.count


cdef inline void _read_apart(
    const Band* band, const int64_t* index, bint is_run, int count, staged* out
) noexcept nogil:
    cdef Band one = band[0]
    cdef int c
    if not is_run:
        read_band(band, index, count, out, 1, APART // sizeof(staged))
        return
    one.width = 1
    for c in range(band.width):
        one.column[0] = band.column[c] + index[0] * band.stride
        read_band(&one, NULL, count, out + c * (APART // sizeof(staged)), 1, 0)


cdef inline void _prefetch_band(const Band* band, int64_t row, int64_t count) noexcept nogil:
    """The hardware follows only a few columns."""
    cdef int64_t size = count * band.stride, c, line
    for c in range(band.width if 0 < size <= 16 * CACHE_LINE else 0):
        for line in range(ceil_div(size, CACHE_LINE)):
            prefetch(band.column[c] + row * band.stride + line * CACHE_LINE)


cdef inline bint _by_columns(const Rows* rows) noexcept nogil:
    """X is walked in the direction in which its values lie closest."""
    if rows.columns != NULL or rows.d < BAND:
        return True
    return llabs(rows.column_stride) > llabs(rows.first.stride)


cdef inline bint _is_run(const int64_t* index, int count) noexcept nogil:
    """Whether these are neighbouring rows, as many as `interleave` takes."""
    cdef int64_t gaps = count % BAND
    cdef int r
    for r in range(count):
        gaps |= index[r] - index[0] - r
    return gaps == 0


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


cdef void _read_rows(
    const Kernels* kernels,
    const Rows* rows,
    const int64_t* index,
    int count,
    staged* out,
    int64_t pitch,
) noexcept nogil:
    """`kernels` is NULL unless the rows are a run."""
    cdef int64_t lines = rows.d * rows.column_stride // CACHE_LINE + 1
    cdef const char* later
    cdef Band band
    cdef int r, line
    if _by_columns(rows):
        _read_columns(kernels, rows, index, count, out, pitch)
        return
    start_band(&band, &rows.first)
    band.stride = rows.column_stride
    for r in range(count):
        later = rows.first.data + index[min(r + 3, count - 1)] * rows.first.stride
        for line in range(lines if lines <= 9 else 0):  # The hardware follows longer rows.
            prefetch(later + line * CACHE_LINE)
        band.column[0] = rows.first.data + index[r] * rows.first.stride
        read_band(&band, NULL, rows.d, out + r * pitch, 1, 0)


cdef void _read_columns(
    const Kernels* kernels,
    const Rows* rows,
    const int64_t* index,
    int count,
    staged* out,
    int64_t pitch,
) noexcept nogil:
    cdef int64_t low = INT64_MAX, high = 0, t = 0, after, r
    cdef Band[2] bands
    cdef Band* band = &bands[0]
    cdef Band* following = &bands[1]
    for r in range(count if rows.columns != NULL else 0):
        low, high = min(low, index[r]), max(high, index[r])
    _find_band(rows, 0, low, high, band)
    while t < rows.d:
        after = t + max(band.width, 1)
        if band.width == BAND and after < rows.d:  # A full band is faster, even if it overlaps.
            after = min(after, rows.d - BAND)
        _find_band(rows, after, low, high, following)
        band.following = following if following.width == BAND else band
        if staged is float and kernels != NULL and band.width == BAND and _is_plain(band):
            _interleave(kernels, band, index[0], count, <float*>out + t, pitch)
        elif band.width:
            read_band(band, index, count, out + t, pitch, 1)
        else:
            _read_parted(&rows.columns[t], index, count, out + t, pitch)
        t, band, following = after, following, band


cdef void _read_parted(
    const Column* column, const int64_t* index, int count, staged* out, int64_t pitch
) noexcept nogil:
    """Value by value, for rows that lie in several chunks."""
    cdef Band band
    cdef int r
    for r in range(count):
        start_band(&band, _chunk_holding(column, index[r], index[r]))
        read_band(&band, index + r, 1, out + r * pitch, pitch, 0)


cdef inline bint _is_plain(const Band* band) noexcept nogil:
    """Whether the kernels can read its columns as they lie."""
    cdef uintptr_t bits = 0
    cdef int c
    if band.swapped or not _suits_kernels(band.element):
        return False
    for c in range(band.width):
        bits |= <uintptr_t>band.column[c]
    return band.stride == SIZES[<int>band.element] and bits & (band.stride - 1) == 0


cdef inline void _interleave(
    const Kernels* kernels, const Band* band, int64_t row, int count, float* out, int64_t pitch
) noexcept nogil:
    cdef int64_t start = row * band.stride, last = count * band.stride - 1, c, line
    cdef Batch columns
    columns.d, columns.count, columns.type = count, BAND, _type_of(band.element)
    for c in range(BAND):
        columns.row[c] = band.column[c] + start
        for line in range(last // CACHE_LINE + 1):
            prefetch(band.following.column[c] + start + line * CACHE_LINE)
        prefetch(band.following.column[c] + start + last)
    kernels.interleave(&columns, out, pitch)


cdef inline void _find_band(
    const Rows* rows, int64_t t, int64_t low, int64_t high, Band* band
) noexcept nogil:
    """Take the columns from t on that can be read together for the rows from `low` to `high`."""
    cdef int64_t most = min(rows.d - t, <int64_t>BAND), c
    cdef const Chunk* chunk
    band.width = 0
    if rows.columns == NULL:
        start_band(band, &rows.first)
        band.width = <int>most
        for c in range(most):
            band.column[c] = rows.first.data + (t + c) * rows.column_stride
        return
    for c in range(most):
        chunk = _chunk_holding(&rows.columns[t + c], low, high)
        if c == 0 and chunk != NULL:
            start_band(band, chunk)
        elif not _join(band, chunk):
            return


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

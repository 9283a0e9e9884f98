"""The rows of a CSR matrix, whose columns may be in any order and may repeat."""

from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from .base cimport (
    MALFORMED,
    OK,
    Arena,
    ascending,
    ceil_div,
    clamp,
    new_arena,
    release,
    status_of,
    take_zeros,
)
from .convert cimport FLOAT32, Chunk, read_values
from .isa cimport OF_DOUBLES, OF_SINGLES, TILE
from .rows cimport Indices, index_at, staging_bytes
from .team cimport parallel_for, task_size
from .tuning cimport SCRATCH_BYTES, STRIPE

ctypedef fused index:
    int32_t
    int64_t


cdef struct Check:
    const Rows* rows
    int64_t block
    uint8_t* seen  # per thread, a bit for each column and then the verdict on repeats
    int64_t seen_each


cdef Status check_sparse(Rows* rows, Team* team) noexcept nogil:
    """Check every index, and find `longest` and `repeats`.

    The caller vouches that the arrays reach to the last entry of `indptr`.
    """
    cdef int64_t row, length
    if index_at(rows.indptr, 0) != 0:
        return MALFORMED
    rows.longest = 0
    for row in range(rows.n):
        if index_at(rows.indptr, row + 1) < index_at(rows.indptr, row):
            return MALFORMED
        length = index_at(rows.indptr, row + 1) - index_at(rows.indptr, row)
        rows.longest = max(rows.longest, length)
    cdef Arena arena = new_arena()
    cdef double cost = rows.row_bytes / 16.0
    cdef Check job = Check(rows, task_size(team, rows.n, cost, 1, STRIPE), NULL, rows.d // 8 + 66)
    team.size = <int>clamp(SCRATCH_BYTES // job.seen_each, 1, team.size)
    job.seen = <uint8_t*>take_zeros(&arena, team.size, job.seen_each)
    cdef Status status = status_of(&arena) or parallel_for(
        team, _check_block, &job, ceil_div(rows.n, job.block), rows.n * cost
    )
    for row in range(team.size if status == OK else 0):
        rows.repeats |= job.seen[row * job.seen_each + rows.d // 8 + 1]
    release(&arena)
    return status


cdef Status _check_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Check* job = <Check*>context
    cdef const Rows* rows = job.rows
    cdef uint8_t* seen = job.seen + thread * job.seen_each
    cdef int64_t row, start, count
    cdef bint valid = True
    for row in range(block * job.block, min((block + 1) * job.block, rows.n)):
        start = index_at(rows.indptr, row)
        count = index_at(rows.indptr, row + 1) - start
        if rows.indices.wide:
            valid &= _check_row(<const int64_t*>rows.indices.data + start, count, rows.d, seen)
        else:
            valid &= _check_row(<const int32_t*>rows.indices.data + start, count, rows.d, seen)
    return OK if valid else MALFORMED


cdef inline bint _check_row(
    const index* columns, int64_t count, int64_t d, uint8_t* seen
) noexcept nogil:
    cdef int unsorted = 0, repeats = 0
    cdef int64_t i
    for i in range(1, count):
        unsorted |= columns[i] <= columns[i - 1]
    if not unsorted:
        return count == 0 or (columns[0] >= 0 and columns[count - 1] < d)
    for i in range(count):
        if not 0 <= columns[i] < d:
            return False
        repeats |= seen[columns[i] >> 3] >> (columns[i] & 7)
        seen[columns[i] >> 3] |= 1 << (columns[i] & 7)
    for i in range(count):
        seen[columns[i] >> 3] = 0
    seen[d // 8 + 1] |= repeats & 1
    return True


# The staging holds a row's values, then room to sort them, then their columns.
cdef struct Entry:
    int64_t key
    double value


cdef int64_t entries_bytes(const Rows* rows) noexcept nogil:
    return rows.longest * (sizeof(double) + sizeof(Entry) + sizeof(int32_t))


cdef inline int32_t* _columns(const Rows* rows, char* staging) noexcept nogil:
    return <int32_t*>(staging + rows.longest * (sizeof(double) + sizeof(Entry)))


cdef void load_entries(const Rows* rows, int64_t row, char* staging, Entries* out) noexcept nogil:
    """Present a row of X. Its values are a copy, which the caller may change."""
    cdef int64_t start = index_at(rows.indptr, row), i
    cdef int64_t count = index_at(rows.indptr, row + 1) - start
    cdef int32_t* columns = _columns(rows, staging)
    cdef Indices indices = rows.indices
    cdef Chunk values = rows.first
    values.data += start * values.stride
    out.value, out.count, out.column = <double*>staging, count, columns
    read_values(&values, NULL, count, out.value)
    if indices.wide:
        for i in range(count):
            columns[i] = <int32_t>(<const int64_t*>indices.data)[start + i]
    else:
        out.column = <const int32_t*>indices.data + start
    if rows.repeats:
        sort_entries(rows, staging, out)


cdef void sort_entries(const Rows* rows, char* staging, Entries* entries) noexcept nogil:
    """Order a loaded row by column. Repeats are added in their stored order, as SciPy does."""
    cdef Entry* pairs = <Entry*>(staging + rows.longest * sizeof(double))
    cdef int32_t* columns = _columns(rows, staging)
    cdef double* values = entries.value
    cdef int64_t count = entries.count, kept = 0, i
    cdef bint ordered = True
    for i in range(1, count):
        ordered &= entries.column[i] > entries.column[i - 1]
    if ordered:
        return
    for i in range(count):
        pairs[i] = Entry(<int64_t>entries.column[i] << 32 | i, values[i])
    qsort(pairs, count, sizeof(Entry), ascending)
    for i in range(count):
        if kept > 0 and columns[kept - 1] == pairs[i].key >> 32:
            values[kept - 1] += pairs[i].value
            if rows.first.element == FLOAT32:
                values[kept - 1] = <float>values[kept - 1]
            elif rows.logical:
                values[kept - 1] = values[kept - 1] != 0
        else:
            columns[kept], values[kept] = pairs[i].key >> 32, pairs[i].value
            kept += 1
    entries.column, entries.count = columns, kept


cdef enum:
    STEP = 4  # Listing so many entries at once spares short rows a loop of unforeseeable length.


cdef void spread_rows(
    const Rows* rows, const int64_t* listed, int count, char* staging, Batch* batch
) noexcept nogil:
    """`load_batch` for CSR: present the rows with their zeros."""
    cdef int64_t stride = staging_bytes(rows), size = 0, start, stop, i
    cdef int64_t[TILE + STEP] places
    cdef char* lines[TILE + STEP]
    cdef int r
    batch.d, batch.count, batch.scaled = rows.d, count, False
    batch.type = OF_SINGLES if rows.single else OF_DOUBLES
    memset(staging, 0, count * stride)
    for r in range(count):
        batch.row[r] = staging + r * stride
        start, stop = index_at(rows.indptr, listed[r]), index_at(rows.indptr, listed[r] + 1)
        while True:
            for i in range(STEP):
                places[size + i], lines[size + i] = start + i, staging + r * stride
            size += min(stop - start, <int64_t>STEP)
            start += STEP
            if size >= TILE:
                _add_entries(rows, places, lines, size)
                size = 0
            if start >= stop:
                break
    _add_entries(rows, places, lines, size)


cdef void _add_entries(
    const Rows* rows, const int64_t* places, char** lines, int64_t count
) noexcept nogil:
    cdef double[TILE + STEP] values
    cdef int64_t i, column
    read_values(&rows.first, places, count, values)
    for i in range(count):
        column = index_at(rows.indices, places[i])
        if not rows.single:
            (<double*>lines[i])[column] += values[i]
        elif rows.logical:
            (<float*>lines[i])[column] = (<float*>lines[i])[column] + values[i] != 0
        else:
            (<float*>lines[i])[column] += <float>values[i]

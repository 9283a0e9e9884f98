"""The pass that the cosine metric needs before anything is weighed: it finds the blank rows.

Where there is room, it also keeps each row's factor, which is otherwise found at every fetch.
"""

from libc.math cimport isnan
from libc.stdint cimport int64_t, uint64_t

from .base cimport NOT_FINITE, OK, ceil_div, status_of, take, take_zeros
from .data cimport distance_cost, fetch, fetch_entries, fetch_weights, list_rows
from .isa cimport TILE, Batch, Entries, pop_row
from .rows cimport is_sparse
from .team cimport parallel_for, task_size
from .tuning cimport STRIPE


cdef struct Survey:
    const Data* data
    int64_t block
    double* factors
    uint64_t* blank


cdef Status survey(Data* data, Arena* arena) noexcept nogil:
    """`data` must be the whole of X."""
    if not data.cosine:
        return OK
    cdef int64_t n = data.rows.n, word, row
    cdef double cost = distance_cost(data), weight
    cdef Survey job = Survey(data, task_size(data.team, n, cost, TILE, STRIPE), NULL, NULL)
    cdef uint64_t rows
    job.blank = <uint64_t*>take_zeros(arena, ceil_div(n, 64), sizeof(uint64_t))
    if 8 * n <= data.spare_bytes / 2:
        job.factors = <double*>take(arena, n, sizeof(double))
        data.spare_bytes -= 8 * n
    cdef Status status = status_of(arena) or parallel_for(
        data.team, _survey_block, &job, ceil_div(n, job.block), n * cost
    )
    if status != OK:
        return status
    cdef bint found = False
    for word in range(ceil_div(n, 64)):
        rows = job.blank[word]
        while rows:
            row, found = 64 * word + pop_row(&rows), True
            fetch_weights(data, &row, 1, &weight)
            data.blank_weight += weight
    data.factors, data.blank = job.factors, job.blank if found else NULL
    return OK


cdef Status _survey_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Survey* job = <Survey*>context
    cdef const Data* data = job.data
    cdef int64_t first = block * job.block, stop = min(first + job.block, data.rows.n)
    cdef int64_t[TILE] rows
    cdef Entries entries
    cdef Batch batch
    cdef int r
    while first < stop:
        if is_sparse(&data.rows):
            batch.count, batch.factor[0] = 1, fetch_entries(data, thread, first, &entries)
        else:
            fetch(data, thread, rows, list_rows(first, stop, data.batch, rows), &batch)
        for r in range(batch.count):
            if isnan(batch.factor[r]):
                return NOT_FINITE
            if batch.factor[r] == 0:
                job.blank[(first + r) // 64] |= 1ULL << (first + r) % 64
            if job.factors != NULL:
                job.factors[first + r] = batch.factor[r]
        first += batch.count
    return OK

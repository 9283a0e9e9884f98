"""The distances between all rows of a short X, measured once: row i has those to rows 0 to i."""

from libc.string cimport memcpy

from .base cimport OK, ceil_div
from .data cimport distance_cost, list_rows
from .isa cimport PANEL
from .pairwise cimport MOST_ROWS, load_block, measure_panel, pairwise_block
from .team cimport parallel_for


cdef struct Filling:
    Pairwise* desks
    double* triangle
    int64_t n, block, blocks


cdef Status fill_triangle(Data* data, Pairwise* desks, double* triangle) noexcept nogil:
    """`desks` has one for each thread."""
    cdef int64_t n = data.rows.n, block = pairwise_block(data), blocks = ceil_div(n, block)
    cdef Filling job = Filling(desks, triangle, n, block, blocks)
    cdef double cost = triangle_size(n) * distance_cost(data) / 4
    return parallel_for(data.team, _fill_square, &job, blocks * blocks, cost)


cdef Status _fill_square(void* context, int64_t task, int thread) noexcept nogil:
    cdef const Filling* job = <Filling*>context
    cdef Pairwise* desk = &job.desks[thread]
    cdef int64_t top = task // job.blocks * job.block, left = task % job.blocks * job.block
    cdef int64_t stop = min(left + job.block, job.n), size, r
    cdef int64_t[MOST_ROWS] rows
    cdef int64_t[PANEL] others
    if left > top:
        return OK
    load_block(desk, rows, list_rows(top, job.n, <int>job.block, rows))
    while left < stop:
        measure_panel(desk, others, list_rows(left, stop, PANEL, others))
        for r in range(max(left - top, 0), desk.count):
            size = min(rows[r] + 1 - left, <int64_t>PANEL) * sizeof(double)
            memcpy(job.triangle + triangle_size(rows[r]) + left, desk.out + r * PANEL, size)
        left += PANEL
    return OK


cdef void read_triangle(
    const double* triangle,
    const int64_t* rows,
    int count,
    const int64_t* others,
    int width,
    double* out,
) noexcept nogil:
    """Write the first `width` columns of a count x PANEL array."""
    cdef int64_t lowest = others[0], highest = others[0], row
    cdef const double* lines[PANEL]
    cdef const double* line
    cdef int r, j
    for j in range(width):
        lowest, highest = min(lowest, others[j]), max(highest, others[j])
        lines[j] = triangle + triangle_size(others[j])
    for r in range(count):
        row, line = rows[r], triangle + triangle_size(rows[r])
        if row >= highest:
            for j in range(width):
                out[j] = line[others[j]]
        elif row <= lowest:
            for j in range(width):
                out[j] = lines[j][row]
        else:
            for j in range(width):
                out[j] = triangle[triangle_size(max(row, others[j])) + min(row, others[j])]
        out += PANEL

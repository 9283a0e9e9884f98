"""The distances between all rows of a short X, measured once: row i has those to rows 0 to i."""

from .base cimport OK, ceil_div, status_of, take
from .data cimport distance_cost, list_rows
from .isa cimport PANEL
from .pairwise cimport forget_twins, load_block, measure_panel, pairwise_block
from .team cimport parallel_for


cdef struct Filling:
    Pairwise* desks
    double* triangle
    const int64_t* rows  # all
    int64_t n, block, blocks


cdef Status fill_triangle(
    Data* data, Pairwise* desks, double* triangle, Arena* arena
) noexcept nogil:
    """`desks` has one for each thread."""
    cdef int64_t n = data.rows.n, block = pairwise_block(data), blocks = ceil_div(n, block)
    cdef int64_t* rows = <int64_t*>take(arena, n, sizeof(int64_t))
    cdef Filling job = Filling(desks, triangle, rows, n, block, blocks)
    cdef double cost = triangle_size(n) * distance_cost(data) / 4
    if arena.failed:
        return status_of(arena)
    list_rows(0, n, <int>n, rows)
    return parallel_for(data.team, _fill_square, &job, blocks * blocks, cost)


cdef Status _fill_square(void* context, int64_t task, int thread) noexcept nogil:
    """Tasks go down the triangle, so that a thread's next square mostly has the same block."""
    cdef const Filling* job = <Filling*>context
    cdef Pairwise* desk = &job.desks[thread]
    cdef int64_t left = task // job.blocks * job.block, top = task % job.blocks * job.block
    cdef int64_t stop = min(top + job.block, job.n), width, j, r
    cdef double* line
    if left > top:
        return OK
    if desk.rows != job.rows + left:
        load_block(desk, job.rows + left, min(job.block, job.n - left))
    forget_twins(desk)
    while top < stop:
        width = min(stop - top, <int64_t>PANEL)
        desk.count = min(job.block, top + width - left)  # The rest lie beyond the diagonal.
        measure_panel(desk, job.rows + top, <int>width)
        for j in range(width):
            line = job.triangle + triangle_size(top + j) + left
            for r in range(min(desk.count, top + j + 1 - left)):
                line[r] = desk.out[r * PANEL + j]
        top += PANEL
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

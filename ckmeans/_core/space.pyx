"""Distances from rows to medoids, for every metric that k-medoids takes.

They follow the definition, except for estimates, and in a search that holds a triangle of those.
"""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY, sqrt
from libc.string cimport memset

from .assign cimport assign
from .base cimport NOT_FINITE, OK, ceil_div
from .centers cimport read_center
from .convert cimport Chunk, read_values
from .data cimport distance_cost, fetch, list_rows, value_at
from .distances cimport batch_distances, own_distances, pair_distances
from .isa cimport PANEL, TILE, Batch
from .manhattan cimport describe_manhattan, manhattan_distances
from .pairwise cimport load_block, measure_panel, pairwise_block
from .rows cimport Column, Rows, is_sparse, load_batch
from .step cimport weigh_distances
from .team cimport Task, parallel_for, task_size
from .triangle cimport read_triangle
from .tuning cimport STRIPE


cdef struct Pass:
    const Space* space
    int32_t* labels
    void* out
    int64_t block


cdef Status label_rows(
    const Space* space, int32_t* labels, double* distances, double* loss
) noexcept nogil:
    """Find each row's nearest medoid and its distance, and sum those by their scaled weights."""
    cdef Data* data = space.data
    cdef Pass job = Pass(space, labels, distances, 0)
    cdef Status status
    if space.metric != ENGINE:
        status = _run(&job, _label_block, space.k * measure_cost(space))
    else:
        status = assign(data, space.centers, space.k, 1, labels, NULL) or own_distances(
            data, space.centers, space.k, labels, distances
        )
        if not data.cosine:
            status = status or _run(&job, _root_block, 2)
    return status or weigh_distances(data, distances, loss)


cdef Status measure_all(const Space* space, void* out) noexcept nogil:
    """Write n x k distances, as float32 if `data.single`."""
    cdef Pass job = Pass(space, NULL, out, 0)
    return _run(&job, _measure_block, space.k * measure_cost(space))


cdef Status _run(Pass* job, Task task, double row_cost) noexcept nogil:
    cdef Data* data = job.space.data
    job.block = task_size(data.team, data.rows.n, row_cost, 4, STRIPE)
    return parallel_for(
        data.team, task, job, ceil_div(data.rows.n, job.block), data.rows.n * row_cost
    )


cdef inline int _list_tile(const Pass* job, int64_t block, int tile, int64_t* rows) noexcept nogil:
    cdef int64_t stop = min((block + 1) * job.block, job.space.data.rows.n)
    return list_rows(block * job.block + tile * TILE, stop, TILE, rows)


cdef Status _root_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef const Pass* job = <Pass*>context
    cdef double* distances = <double*>job.out
    cdef int64_t row
    for row in range(block * job.block, min((block + 1) * job.block, job.space.data.rows.n)):
        distances[row] = sqrt(distances[row])
    return OK


cdef Status _label_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef const Pass* job = <Pass*>context
    cdef int64_t[TILE] rows
    cdef Client[TILE] found
    cdef int tile, count, r
    for tile in range(ceil_div(job.block, TILE)):
        count = _list_tile(job, block, tile, rows)
        if count and not find_nearest_two(job.space, thread, rows, count, found):
            return NOT_FINITE
        for r in range(count):
            job.labels[rows[r]], (<double*>job.out)[rows[r]] = found[r].label, found[r].first
    return OK


cdef Status _measure_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef const Pass* job = <Pass*>context
    cdef bint single = job.space.data.single, finite = True
    cdef int64_t k = job.space.k, panel, first, j
    cdef int64_t[TILE] rows
    cdef double[TILE * PANEL] found
    cdef int tile, count, width, r
    for tile in range(ceil_div(job.block, TILE)):
        count = _list_tile(job, block, tile, rows)
        for panel in range(ceil_div(k if count else 0, PANEL)):
            first, width = panel * PANEL, <int>min(k - panel * PANEL, <int64_t>PANEL)
            measure(job.space, thread, rows, count, first, width, found)
            for r in range(count):
                for j in range(width):
                    finite &= found[r * PANEL + j] <= (FLT_MAX if single else DBL_MAX)
                    if single:
                        (<float*>job.out)[rows[r] * k + first + j] = <float>found[r * PANEL + j]
                    else:
                        (<double*>job.out)[rows[r] * k + first + j] = found[r * PANEL + j]
    return OK if finite else NOT_FINITE


cdef void place(Space* space, int32_t slot, int64_t row) noexcept nogil:
    """Make a row the medoid in a slot."""
    space.medoids[slot] = row
    if space.metric != PRECOMPUTED:
        read_center(space.data, 0, row, space.centers + slot * space.data.pitch)
    if space.metric == MANHATTAN:
        describe_manhattan(space.data, space.centers + slot * space.data.pitch)


cdef bint find_nearest_two(
    const Space* space, int thread, const int64_t* rows, int count, Client* out
) noexcept nogil:
    """Fill in all but the weights of up to TILE rows. Return whether each has a finite distance."""
    cdef double[TILE * PANEL] found
    cdef int64_t panel, first
    cdef bint finite = True
    cdef int width, r, j
    for r in range(count):
        out[r] = Client(0, INFINITY, INFINITY, 0, 0)
    for panel in range(ceil_div(space.k, PANEL)):
        first, width = panel * PANEL, <int>min(space.k - panel * PANEL, <int64_t>PANEL)
        measure(space, thread, rows, count, first, width, found)
        for j in range(width):
            for r in range(count):
                meet(&out[r], <int32_t>(first + j), found[r * PANEL + j])
    for r in range(count):
        finite &= out[r].first < INFINITY
    return finite


cdef void measure(
    const Space* space,
    int thread,
    const int64_t* rows,
    int count,
    int64_t first,
    int width,
    double* out,
) noexcept nogil:
    """Measure up to TILE rows against `width` slots from `first` on, into a TILE x PANEL array."""
    cdef const Data* data = space.data
    cdef bint rooted = space.metric == ENGINE and not data.cosine
    cdef bint fetched = count <= data.batch and not is_sparse(&data.rows)
    cdef const double* center
    cdef double[TILE] found
    cdef Batch batch
    cdef int r, j
    if space.metric == PRECOMPUTED or space.triangle != NULL:
        _look_up(space, rows, count, space.medoids + first, width, out)
        return
    if fetched:
        fetch(data, thread, rows, count, &batch)
    for j in range(width):
        center = space.centers + (first + j) * data.pitch
        if fetched and space.metric == MANHATTAN:
            data.kernels.manhattan(&batch, center, found)
        elif fetched:
            batch_distances(data, &batch, center, NULL, found)
        elif space.metric == MANHATTAN:
            manhattan_distances(data, thread, rows, count, center, found)
        else:
            pair_distances(data, thread, rows, center, NULL, count, found)
        for r in range(count if rooted else 0):
            found[r] = sqrt(found[r])
        for r in range(count):
            out[r * PANEL + j] = found[r]


cdef int64_t block_size(const Space* space) noexcept nogil:
    """The most rows that `estimate_panel` takes."""
    return TILE if space.desks == NULL else pairwise_block(space.data)


cdef void open_block(
    const Space* space, int thread, const int64_t* rows, int64_t count
) noexcept nogil:
    if space.desks != NULL:
        load_block(&space.desks[thread], rows, count)


cdef const double* estimate_panel(
    const Space* space,
    int thread,
    const int64_t* rows,
    int64_t count,
    const int64_t* others,
    int width,
    double* room,
) noexcept nogil:
    """Return count x PANEL distances from the open block. `room` is TILE x PANEL."""
    if space.desks != NULL:
        measure_panel(&space.desks[thread], others, width)
        return space.desks[thread].out
    if width < PANEL:
        memset(room, 0, count * PANEL * sizeof(double))
    _look_up(space, rows, <int>count, others, width, room)
    return room


cdef void _look_up(
    const Space* space,
    const int64_t* rows,
    int count,
    const int64_t* columns,
    int width,
    double* out,
) noexcept nogil:
    """Read entries of the triangle, or of a precomputed X, into a TILE x PANEL array."""
    cdef const Data* data = space.data
    cdef Rows view = data.rows
    cdef Chunk line = view.first
    cdef Column[PANEL] chosen
    cdef double[2 * TILE * PANEL] staging
    cdef Batch batch
    cdef int r, j
    if space.triangle != NULL:
        read_triangle(space.triangle, rows, count, columns, width, out)
        return
    if view.columns == NULL:
        line.stride = view.column_stride
        for r in range(count):
            line.data = view.first.data + rows[r] * view.first.stride
            read_values(&line, columns, width, out + r * PANEL)
        return
    for j in range(width):
        chosen[j] = view.columns[columns[j]]
    view.columns, view.d = chosen, width
    load_batch(&data.kernels, &view, rows, count, False, <char*>staging, &batch)
    for r in range(count):
        for j in range(width):
            out[r * PANEL + j] = value_at(&batch, r, j)


cdef double estimate_cost(const Space* space) noexcept nogil:
    """Of one distance in a panel."""
    return measure_cost(space) / 4


cdef double measure_cost(const Space* space) noexcept nogil:
    """Of one distance."""
    if space.metric == PRECOMPUTED or space.triangle != NULL:
        return 8
    return distance_cost(space.data)

"""One pass of fuzzy c-means: distances, memberships and the sums for the next centres.

All three are done for a panel of rows at a time, so no n x k array is needed. kernels/fuzzy.h has
the formulas. Sums are split into parts that X and k fix, so threads have no effect on any bit.
"""

from libc.math cimport INFINITY, isfinite
from libc.string cimport memset

from .base cimport NOT_FINITE, OK, ceil_div, clamp, status_of, take
from .data cimport distance_cost, fetch_entries, fetch_floats, fetch_weights, list_rows
from .isa cimport OF_SINGLES, PANEL, Batch, Entries, prefetch
from .rows cimport is_sparse
from .team cimport parallel_for
from .transform cimport fill_panels, sparse_squares, sparse_width
from .tuning cimport (
    FUZZY_AHEAD,
    FUZZY_FEATURES,
    FUZZY_LEAST_PARTS,
    FUZZY_MOST_PARTS,
    FUZZY_PART_ROWS,
    FUZZY_PART_VALUES,
    FUZZY_STRIPE_VALUES,
    SCRATCH_BYTES,
)

ctypedef fused real:
    float
    double


cdef Status open_sweep(
    Sweep* job, Data* data, const double* centers, int32_t k, double m, bint pulling, Arena* arena
) noexcept nogil:
    cdef int64_t n = data.rows.n, d = data.rows.d, part
    cdef bint sparse = is_sparse(&data.rows)
    job.data, job.centers, job.k, job.m, job.pulling = data, centers, k, m, pulling
    job.memberships, job.terms, job.width = NULL, NULL, sparse_width(k)
    job.relative = job.counting = False
    job.size = d * (job.width if sparse else k)
    job.parts = clamp(FUZZY_PART_VALUES // job.size, FUZZY_LEAST_PARTS, FUZZY_MOST_PARTS)
    job.parts = min(job.parts, ceil_div(n, FUZZY_PART_ROWS))
    cdef int64_t panels = FUZZY_STRIPE_VALUES // (PANEL * (data.rows.longest + 32) * k)
    job.stripe = PANEL * clamp(panels, 1, ceil_div(n, PANEL * job.parts))
    job.totals = <Totals*>take(arena, job.parts, sizeof(Totals))
    for part in range(0 if arena.failed else job.parts):
        job.totals[part].shares = <double*>take(arena, k, sizeof(double))
        job.totals[part].crowds = <Crowd*>take(arena, k, sizeof(Crowd))
        job.totals[part].pulls = <double*>take(arena, job.size * pulling, sizeof(double))
        job.totals[part].met = <double*>take(arena, job.size * pulling * sparse, sizeof(double))
    job.table = <double*>take(arena, job.size * sparse, sizeof(double))
    data.team.size = <int>clamp(SCRATCH_BYTES // (8 * _scratch_each(job)), 1, data.team.size)
    job.scratch = <double*>take(arena, data.team.size * _scratch_each(job), sizeof(double))
    return status_of(arena)


cdef inline int64_t _scratch_each(const Sweep* job) noexcept nogil:
    return <int64_t>job.k * PANEL + job.width


cdef Status sweep(Sweep* job) noexcept nogil:
    cdef Data* data = job.data
    cdef double cost = min(job.parts * job.stripe, data.rows.n) * job.k * distance_cost(data) / 2
    cdef Status status = OK
    cdef int64_t part
    if is_sparse(&data.rows):
        fill_panels(data, job.centers, job.k, job.width, job.table)
    job.first = 0
    while status == OK and job.first < data.rows.n:
        status = parallel_for(data.team, _sweep_stripe, job, job.parts, cost)
        job.first += job.parts * job.stripe
    if status != OK:
        return status
    for part in range(1, job.parts):
        _merge(job.totals, job.totals + part, job.k)
    return OK if isfinite(job.totals.inertia) else NOT_FINITE


cdef void _merge(Totals* totals, const Totals* other, int32_t k) noexcept nogil:
    cdef int32_t j
    totals.objective += other.objective
    totals.inertia += other.inertia
    totals.weight += other.weight
    if other.farthest > totals.farthest:
        totals.farthest, totals.farthest_row = other.farthest, other.farthest_row
    for j in range(k):
        totals.shares[j] += other.shares[j]
        totals.crowds[j].closest = min(totals.crowds[j].closest, other.crowds[j].closest)
        totals.crowds[j].total += other.crowds[j].total
        totals.crowds[j].size += other.crowds[j].size


cdef Status _sweep_stripe(void* context, int64_t part, int thread) noexcept nogil:
    cdef const Sweep* job = <Sweep*>context
    cdef const Data* data = job.data
    cdef Totals totals = job.totals[part]  # a copy, as neighbours share a cache line
    cdef int64_t first = job.first + part * job.stripe, j
    cdef int64_t stop = min(first + job.stripe, data.rows.n)
    # Rows that need staging, and have no room for it, come one by one.
    cdef bint whole = data.batch >= PANEL or data.staging_each == 0 or is_sparse(&data.rows)
    cdef int64_t[PANEL] rows
    cdef int count
    if job.first == 0:
        totals.objective = totals.inertia = totals.weight = totals.farthest = 0
        memset(totals.pulls, 0, job.size * job.pulling * sizeof(double))
        memset(totals.met, 0, job.size * job.relative * sizeof(double))
        for j in range(job.k):
            totals.shares[j], totals.crowds[j] = 0, Crowd(INFINITY, 0, 0)
    while first < stop:
        count = list_rows(first, stop, PANEL if whole else 1, rows)
        _sweep_panel(job, thread, rows, count, &totals)
        first += count
    job.totals[part] = totals
    return OK


cdef void _sweep_panel(
    const Sweep* job, int thread, const int64_t* rows, int count, Totals* totals
) noexcept nogil:
    """The lanes from `count` on repeat the last row, with no weight."""
    cdef const Data* data = job.data
    cdef bint sparse = is_sparse(&data.rows)
    cdef double* values = job.scratch + thread * _scratch_each(job)  # k x PANEL
    cdef double* line = values + <int64_t>job.k * PANEL
    cdef double[PANEL] weights, nearest, terms
    cdef double[FUZZY_FEATURES * PANEL] panel
    cdef Batch batch
    cdef int64_t j, r
    memset(weights, 0, sizeof(weights))
    fetch_weights(data, rows, count, weights)
    if sparse:
        _measure_sparse(job, thread, rows, count, line, values)
    else:
        fetch_floats(data, thread, rows, count, &batch)
        _measure_dense(job, &batch, panel, values)
    for r in range(count if job.counting else 0):
        if weights[r] > 0:
            _count_row(totals.crowds, job.k, values + r)

    data.kernels.fuzzify(values, job.k, job.m, &weights[0] if job.pulling else NULL, nearest, terms)
    _add_terms(totals, rows, count, weights, nearest, terms)
    for r in range(count if job.terms != NULL else 0):
        job.terms[rows[r]] = terms[r]
    for r in range(count if job.memberships != NULL else 0):
        for j in range(job.k):
            job.memberships[rows[r] * job.k + j] = values[j * PANEL + r]
    if not job.pulling:
        return
    if sparse:
        _pull_sparse(job, thread, rows, count, line, values, totals)
        return

    data.kernels.add_panel(values, job.k, line, terms)
    for j in range(job.k):
        totals.shares[j] += line[j]
    if batch.d > FUZZY_FEATURES:
        data.kernels.wide_pulls(&batch, job.centers, job.k, values, totals.pulls)
    else:
        data.kernels.add_pulls(job.centers, batch.d, job.k, panel, batch.d, values, totals.pulls)


cdef inline void _count_row(Crowd* crowds, int32_t k, const double* squares) noexcept nogil:
    """The row's squared distances lie PANEL apart."""
    cdef int64_t j, nearest = 0
    cdef double least = INFINITY
    for j in range(k):
        crowds[j].closest = min(crowds[j].closest, squares[j * PANEL])
        nearest = j if squares[j * PANEL] < least else nearest
        least = min(least, squares[j * PANEL])
    crowds[nearest].total += least
    crowds[nearest].size += 1


cdef inline void _add_terms(
    Totals* totals,
    const int64_t* rows,
    int count,
    const double* weights,
    const double* nearest,
    const double* terms,
) noexcept nogil:
    cdef double objective = 0, inertia = 0, weight = 0
    cdef int r
    for r in range(count):
        objective += weights[r] * terms[r]
        inertia += weights[r] * nearest[r]
        weight += weights[r]
        if nearest[r] > totals.farthest and weights[r] > 0:
            totals.farthest, totals.farthest_row = nearest[r], rows[r]
    totals.objective += objective
    totals.inertia += inertia
    totals.weight += weight


cdef void _measure_dense(
    const Sweep* job, const Batch* batch, double* panel, double* squares
) noexcept nogil:
    """Narrow rows are left in the panel."""
    cdef int64_t j, r
    memset(squares, 0, <int64_t>job.k * PANEL * sizeof(double))
    if batch.d <= FUZZY_FEATURES:
        _load_panel(batch, panel)
        job.data.kernels.add_differences(
            job.centers, batch.d, job.k, panel, batch.d, False, squares
        )
        return
    job.data.kernels.wide_squares(batch, job.centers, job.k, squares)
    for j in range(job.k if batch.count < PANEL else 0):
        for r in range(batch.count, PANEL):
            squares[j * PANEL + r] = squares[j * PANEL + batch.count - 1]


cdef void _load_panel(const Batch* batch, double* panel) noexcept nogil:
    cdef const void* a
    cdef const void* b
    cdef int r
    for r in range(0, PANEL, 2):
        a, b = batch.row[min(r, batch.count - 1)], batch.row[min(r + 1, batch.count - 1)]
        if batch.type == OF_SINGLES:
            _interleave(<const float*>a, <const float*>b, batch.d, panel + r)
        else:
            _interleave(<const double*>a, <const double*>b, batch.d, panel + r)


cdef inline void _interleave(const real* a, const real* b, int64_t d, double* out) noexcept nogil:
    cdef int64_t t
    for t in range(d):
        out[t * PANEL], out[t * PANEL + 1] = a[t], b[t]


cdef void _measure_sparse(
    const Sweep* job, int thread, const int64_t* rows, int count, double* line, double* squares
) noexcept nogil:
    cdef int64_t r, j
    for r in range(PANEL):
        if r < count:
            sparse_squares(job.data, thread, rows[r], job.centers, job.k, job.table, line)
        for j in range(job.k):
            squares[j * PANEL + r] = line[j]


cdef void _pull_sparse(
    const Sweep* job,
    int thread,
    const int64_t* rows,
    int count,
    double* line,
    const double* shares,
    Totals* totals,
) noexcept nogil:
    """Shares are summed in one order, so `met` equals them for a column that every row stores."""
    cdef Entries entries
    cdef double* sums
    cdef double value
    cdef int64_t r, i, j, at
    for r in range(count):
        fetch_entries(job.data, thread, rows[r], &entries)
        for j in range(job.k):
            line[j] = shares[j * PANEL + r]
            totals.shares[j] += line[j]
        for i in range(entries.count):
            at = entries.column[min(i + FUZZY_AHEAD, entries.count - 1)] * job.width
            for j in range(0, min(job.width, 64), 8):
                prefetch(totals.pulls + at + j)
            at, value = entries.column[i] * job.width, entries.value[i]
            sums = totals.pulls + at
            if job.relative:
                for j in range(job.k):
                    sums[j] += (value - job.table[at + j]) * line[j]
                    totals.met[at + j] += line[j]
            else:
                for j in range(job.k):
                    sums[j] += value * line[j]

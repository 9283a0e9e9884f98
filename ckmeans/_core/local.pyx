"""The driver's source for rows that this process can address."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from .base cimport ALL_BLANK, NOT_FINITE, OK, Arena, new_arena, release
from .distances cimport inertia
from .farthest cimport FarRow, farthest_rows
from .lloyd cimport Source, fit
from .moves cimport Moves, count_moves, new_moves, next_slab
from .prune cimport Pruner, open_pruner, set_label, start_pass
from .reassign cimport assign_slab
from .start cimport make_start
from .sums cimport (
    Sums,
    Tally,
    apply_move,
    apply_moves,
    open_sums,
    overall_mean,
    tally_of,
    update_centers,
)


cdef struct Local:
    Data* data
    const Start* start
    const Options* options
    int32_t* labels
    double* centers
    # A run's state is freed before the next is seeded: each takes 8 bytes per row.
    Arena arena
    Moves moves
    Sums sums
    Pruner pruner


cdef Status fit_local(
    Data* data,
    const Start* start,
    const Options* options,
    Random* random,
    int32_t* labels,
    Result* result,
) noexcept nogil:
    """Without a `start`, go on from the centres in `result`."""
    cdef Local local
    local.data, local.start, local.options = data, start, options
    local.labels, local.arena = labels, new_arena()
    cdef Source source = Source(
        state=&local,
        start=_start,
        assign=_assign,
        update=_update,
        count=_count,
        farthest=_farthest,
        relabel=_relabel,
        inertia=_inertia,
        scatter=_scatter,
    )
    cdef Status status = fit(&source, options, random, result)
    release(&local.arena)
    return status


cdef Status _start(void* state, Random* random, double* centers) noexcept nogil:
    cdef Local* local = <Local*>state
    release(&local.arena)
    local.centers = centers
    if local.start == NULL:
        return OK
    return make_start(local.data, local.start, random, local.options.k, local.labels, centers)


cdef Status _assign(void* state, const double* shifts, int64_t* n_moved) noexcept nogil:
    cdef Local* local = <Local*>state
    cdef Status status = OK
    if shifts == NULL:
        release(&local.arena)
        local.moves = new_moves(&local.data.rows, local.data.team.size, &local.arena)
        status = open_sums(
            &local.sums, local.data, local.options.k, local.labels, &local.moves, &local.arena
        ) or open_pruner(
            &local.pruner,
            local.data,
            local.centers,
            local.options.k,
            local.labels,
            &local.moves,
            &local.arena,
        )
    status = status or start_pass(&local.pruner, shifts)
    n_moved[0] = local.moves.stop = 0
    while status == OK and next_slab(&local.moves, local.data.rows.n):
        status = assign_slab(&local.pruner) or apply_moves(&local.sums)
        if status == OK:
            n_moved[0] += count_moves(&local.moves)
    return status


cdef Status _update(void* state, double* shifts) noexcept nogil:
    cdef Local* local = <Local*>state
    return update_centers(&local.sums, local.centers, shifts)


cdef Status _count(void* state, int64_t* sizes, int64_t* weighted) noexcept nogil:
    cdef Local* local = <Local*>state
    cdef int64_t total = 0
    cdef Tally tally
    cdef int32_t j
    for j in range(local.options.k):
        tally = tally_of(&local.sums, j)
        sizes[j], weighted[j] = tally.rows, tally.weighted
        total += tally.weighted
    return OK if total else ALL_BLANK


cdef Status _farthest(void* state, FarRow* rows, int64_t* count) noexcept nogil:
    cdef Local* local = <Local*>state
    return farthest_rows(local.data, local.centers, local.labels, rows, count)


cdef Status _relabel(void* state, FarRow row, int32_t label) noexcept nogil:
    cdef Local* local = <Local*>state
    set_label(&local.pruner, row.row, label)
    apply_move(&local.sums, row.row, row.label)
    return OK


cdef Status _inertia(void* state, double* out) noexcept nogil:
    cdef Local* local = <Local*>state
    return inertia(local.data, local.centers, local.options.k, local.labels, out)


cdef Status _scatter(void* state, double* out, double* weight) noexcept nogil:
    cdef Local* local = <Local*>state
    cdef Status status = inertia(local.data, overall_mean(&local.sums, weight), 1, NULL, out)
    if status == NOT_FINITE:  # The rows are finite, and the inertia itself may be.
        out[0], status = INFINITY, OK
    return status

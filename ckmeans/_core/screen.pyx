"""Cheap lower bounds on the distances from a tile of rows to 1 to CHUNK centres.

Callers `load_tile`, and then either `rank` the centres for each row, or fill in the desk's
sieve and `sift` out the pairs that could beat a limit. The form in which that happens is
chosen here for each tile, and changes no result.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from .data cimport BY_COST, fetch
from .forms cimport (
    BYTE_FORM,
    DIRECT_FORM,
    FLOAT_FORM,
    N_FORMS,
    Form,
    form_cost,
    packs_columns,
    prepare,
)
from .isa cimport TILE, Batch, Sieve, count_rows, pop_row
from .lines cimport nearest_to_stranger, score_lines
from .rows cimport is_sparse, rows_ahead
from .tuning cimport exact_cost, resift_cost


cdef Desk* load_tile(
    const Screen* screen, int thread, const int64_t* rows, int count, Upcoming upcoming
) noexcept nogil:
    cdef Desk* desk = screen.desks[thread]
    desk.rows, desk.full.count, desk.thread, desk.decided = rows, count, thread, 0
    desk.full.ahead = rows_ahead(&screen.data.rows, upcoming.row, <int>min(upcoming.count, TILE))
    memset(desk.prepared, 0, sizeof(desk.prepared))
    return desk


cdef void rank(const Screen* screen, Desk* desk, const int32_t* ids, int count) noexcept nogil:
    desk.ids, desk.count = ids, count
    _score(screen, desk, _choose_form(screen, desk, True), NULL)
    if screen.data.cosine and not is_sparse(&screen.data.rows):
        _decide_blanks(screen, desk)


cdef void _decide_blanks(const Screen* screen, Desk* desk) noexcept nogil:
    """A row of zeros is among the far ones. It ties with every centre, so the first wins."""
    cdef int32_t first = -1
    cdef Batch batch
    cdef int r, j
    for r in range(desk.full.count):
        if desk.full.norm[r] >= 0:
            continue
        fetch(screen.data, desk.thread, desk.rows + r, 1, &batch)
        for j in range(desk.count if first < 0 else 0):
            first = desk.ids[j] if j == 0 else min(first, desk.ids[j])
        if batch.factor[0] == 0:
            desk.scored.leader[r], desk.decided = first, desk.decided | 1ULL << r


cdef void sift(const Screen* screen, Desk* desk, const int32_t* ids, int count) noexcept nogil:
    desk.ids, desk.count = ids, count
    _score(screen, desk, _choose_form(screen, desk, False), &desk.sieve)
    _review(screen, desk)


cdef void sift_ranked(const Screen* screen, Desk* desk) noexcept nogil:
    """Sift the scores that `rank` left."""
    screen.data.kernels.sift(desk.scored, desk.count, &desk.sieve)
    _review(screen, desk)


cdef int _choose_form(const Screen* screen, Desk* desk, bint to_rank) noexcept nogil:
    """Take the cheapest form that is not in debt for the candidates it has left."""
    cdef double least = form_cost(&screen.forms[FLOAT_FORM], desk.count), cost, saving
    cdef int chosen = FLOAT_FORM, form
    for form in range(FLOAT_FORM + 1, N_FORMS):
        if not screen.forms[form].ready:
            continue
        if screen.data.path != BY_COST:
            return form
        if form == DIRECT_FORM and (desk.prepared[FLOAT_FORM] or packs_columns(screen)):
            continue  # There is no transposing to save.
        cost = form_cost(&screen.forms[form], desk.count)
        if to_rank and form >= BYTE_FORM:
            cost += desk.count * resift_cost(screen.data.kernels.lanes)
        saving = desk.full.count * (least - cost)
        if saving <= 0:
            continue
        if desk.credit[form] < 0:  # It may try again once its loss is 3% of the time since.
            desk.credit[form] += saving / 32
        else:
            desk.credit[form] = min(desk.credit[form] + saving, 16 * saving)
            chosen, least = form, cost
    return chosen


cdef void _score(const Screen* screen, Desk* desk, int index, Sieve* sieve) noexcept nogil:
    cdef const Form* form = &screen.forms[index]
    desk.form, desk.scored = index, &desk.full
    if is_sparse(&screen.data.rows):
        _score_sparse(screen, desk, sieve)
    elif index == DIRECT_FORM:
        _score_directly(screen, desk)
        _use_stored(screen, desk, sieve)
    else:
        desk.scored = prepare(screen, desk, index)
        form.kernel(desk.scored, &form.packed, desk.ids, desk.count, sieve)


cdef inline void _use_stored(const Screen* screen, Desk* desk, Sieve* sieve) noexcept nogil:
    if sieve != NULL:
        screen.data.kernels.sift(&desk.full, desk.count, sieve)
    else:
        screen.data.kernels.rank(&desk.full, desk.ids, desk.count)


cdef void _score_directly(const Screen* screen, Desk* desk) noexcept nogil:
    cdef Batch batch
    fetch(screen.data, desk.thread, desk.rows, desk.full.count, &batch)
    screen.data.kernels.score_directly(
        &desk.full, &batch, &screen.frame, &screen.forms[FLOAT_FORM].packed, desk.ids, desk.count
    )


cdef void _score_sparse(const Screen* screen, Desk* desk, Sieve* sieve) noexcept nogil:
    cdef uint64_t strangers = score_lines(
        &screen.lines, desk.thread, desk.rows, desk.ids, desk.count, &desk.full
    )
    cdef int r
    _use_stored(screen, desk, sieve)
    if sieve != NULL:
        return
    desk.decided = strangers
    while strangers:
        r = pop_row(&strangers)
        desk.full.leader[r] = nearest_to_stranger(
            &screen.lines, desk.thread, desk.rows[r], desk.ids, desk.count
        )


cdef void _review(const Screen* screen, Desk* desk) noexcept nogil:
    """Charge a form for its candidates, and sift again in float32 if that is cheaper."""
    cdef int64_t pairs = 0, i
    _list_hits(desk)
    if desk.form <= DIRECT_FORM or screen.data.path != BY_COST:
        return
    for i in range(desk.n_hits):
        pairs += count_rows(desk.sieve.marks[desk.hits[i]])
    # One pair per row is its nearest centre, which any form would leave.
    cdef double waste = max(pairs - count_rows(desk.sieve.rows), 0) * exact_cost(desk.full.d)
    cdef double again = desk.full.count * form_cost(&screen.forms[FLOAT_FORM], desk.count)
    desk.credit[desk.form] -= min(waste, again)
    if waste > again:
        _score(screen, desk, FLOAT_FORM, &desk.sieve)
        _list_hits(desk)


cdef inline void _list_hits(Desk* desk) noexcept nogil:
    cdef const uint64_t* marks = desk.sieve.marks
    cdef int32_t* hits = desk.hits
    cdef int n_hits = 0, j
    for j in range(desk.count):
        hits[n_hits] = j
        n_hits += marks[j] != 0
    desk.n_hits = n_hits

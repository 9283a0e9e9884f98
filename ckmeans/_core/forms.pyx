"""The forms in which centres and rows are screened: which to offer, and their packing."""

from libc.math cimport sqrt
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memset

from .base cimport OK, ceil_div, status_of, take, take_zeros
from .basis cimport find_basis
from .data cimport BY_COST, BYTES, DIRECT, NARROW, PLAIN, SHORTS, distance_cost, fetch
from .frame cimport fit_frame, new_frame
from .isa cimport (
    FAR_CENTER,
    FAR_ROW,
    FAR_SCORE,
    MAX_LANES,
    MIN_RUN,
    OF_DOUBLES,
    TILE,
    Batch,
    Kernels,
    PackedCenters,
    Terms,
)
from .lines cimport open_lines, pack_lines
from .rows cimport is_sparse, pack_columns, rows_in_x, suits_columns
from .team cimport parallel_for
from .tuning cimport (
    CHUNK,
    basis_cost,
    byte_pair_cost,
    direct_pair_cost,
    direct_row_cost,
    exact_cost,
    float_pair_cost,
    pack_cost,
    quantize_cost,
    settle_cost,
    short_pair_cost,
    shorten_cost,
    sparse_pair_cost,
    sparse_row_cost,
)


cdef Status open_screen(
    Screen* screen, Data* data, const double* centers, int32_t k, Arena* arena
) noexcept nogil:
    """Make room to screen against up to k centres, which need not be filled in yet."""
    cdef int32_t j
    screen.data, screen.centers, screen.k, screen.measures = data, centers, k, False
    screen.frame = new_frame(data, arena)
    screen.all_ids = <int32_t*>take(arena, k, sizeof(int32_t))
    screen.desks = <Desk**>take(arena, data.team.size, sizeof(Desk*))
    if arena.failed:
        return status_of(arena)
    for j in range(k):
        screen.all_ids[j] = j
    if is_sparse(&data.rows):
        _plan_sparse(screen)
    else:
        _plan(screen)
    if screen.enabled:
        _allocate(screen, arena)
    return status_of(arena)


cdef void _plan_sparse(Screen* screen) noexcept nogil:
    cdef const Data* data = screen.data
    cdef Form* form = &screen.forms[FLOAT_FORM]
    cdef double plain = screen.k * distance_cost(data), packing = screen.k * data.rows.d
    memset(screen.forms, 0, sizeof(screen.forms))
    form.cost_per_row = sparse_row_cost(data.rows.row_bytes)
    form.cost_per_pair = sparse_pair_cost(data.rows.row_bytes, data.kernels.lanes)
    screen.row_cost = form_cost(form, screen.k)
    screen.enabled = data.path != PLAIN
    if data.path == BY_COST:
        screen.enabled = packing + data.rows.n * screen.row_cost < data.rows.n * plain
    screen.enabled &= data.has_tiles and screen.frame.gamma <= 0.125
    if not screen.enabled:
        screen.row_cost = plain


cdef void _plan(Screen* screen) noexcept nogil:
    """Want each form that would save more, over one pass, than it costs to set up."""
    cdef const Data* data = screen.data
    cdef int64_t n = data.rows.n, d = data.rows.d, k = screen.k
    cdef double plain = k * exact_cost(d), packing = 6 * k * pack_cost(d), cost
    cdef Form* forms = screen.forms
    cdef int i
    _describe(screen, FLOAT_FORM, d)
    _describe(screen, DIRECT_FORM, d)
    cdef double least = min(form_cost(&forms[FLOAT_FORM], k), form_cost(&forms[DIRECT_FORM], k))
    screen.enabled = data.path != PLAIN
    forms[DIRECT_FORM].wanted = data.path == DIRECT
    if data.path == BY_COST:
        cost = max(n, 2 * data.kernels.lanes) * (pack_cost(d) + least)
        screen.enabled = packing / 2 + cost < n * plain
        forms[DIRECT_FORM].wanted = forms[DIRECT_FORM].cost_per_row < 0
    screen.enabled &= data.has_tiles and screen.frame.gamma <= 0.125  # see screen.h
    forms[FLOAT_FORM].wanted = screen.enabled
    forms[DIRECT_FORM].wanted &= screen.enabled

    for i in range(SHORT_FORM, NARROW_FORM):
        _describe(screen, i, d)
        cost = form_cost(&forms[i], k)
        forms[i].wanted = n * (least - cost) > packing
        if data.path != BY_COST:
            forms[i].wanted = data.path == (SHORTS if i == SHORT_FORM else BYTES)
        forms[i].wanted &= screen.enabled and forms[i].per_word > 1
        least = cost if forms[i].wanted else least
    screen.row_cost = pack_cost(d) + least if screen.enabled else plain
    _plan_narrow(screen, least)


cdef void _plan_narrow(Screen* screen, double to_beat) noexcept nogil:
    """A direction costs a float32 product per row, and they may take half of the time."""
    cdef const Data* data = screen.data
    cdef int64_t d = data.rows.d, k = screen.k
    cdef int64_t most = <int64_t>(to_beat / 2 / float_pair_cost(d, data.kernels.lanes))
    most = min(d, k, 7) if data.path == NARROW else min(most, d // 2, k // 4)
    cdef bint wanted = data.path == NARROW
    if data.path == BY_COST:
        wanted = most >= 12 and d >= 48 and data.rows.n * to_beat > 10 * basis_cost(d, most)
    screen.most_directions = <int>most
    _describe(screen, NARROW_FORM, most + 1)
    wanted &= screen.frame.gamma * sqrt(most) <= 0.1  # see project.h
    screen.forms[NARROW_FORM].wanted = screen.enabled and wanted


cdef void _describe(Screen* screen, int index, int64_t d) noexcept nogil:
    """A form is in float32 where it has no kernel, or d is too large for its integers."""
    cdef const Kernels* kernels = &screen.data.kernels
    cdef Form* form = &screen.forms[index]
    cdef int lanes = kernels.lanes
    form.d, form.ready = d, False
    if index == DIRECT_FORM:
        form.per_word, form.kernel = 1, NULL
        form.cost_per_pair = direct_pair_cost(d, lanes)
        form.cost_per_row = direct_row_cost(d) - pack_cost(d)
    elif index == SHORT_FORM and kernels.shorten != NULL and d <= 1 << 14:
        form.per_word, form.kernel = 2, kernels.screen_shorts
        form.cost_per_pair = short_pair_cost(d, lanes)
        form.cost_per_row = shorten_cost(d, lanes)
    elif index >= BYTE_FORM and kernels.quantize != NULL and d < 1 << 17:
        form.per_word, form.kernel = 4, kernels.screen_bytes
        form.cost_per_pair = byte_pair_cost(d, lanes)
        form.cost_per_row = quantize_cost(d, lanes)
    else:
        form.per_word, form.kernel = 1, kernels.screen
        form.cost_per_pair = float_pair_cost(d, lanes)
        form.cost_per_row = 0
    if index >= BYTE_FORM:
        form.cost_per_row += settle_cost(screen.data.rows.d)
    if index == NARROW_FORM:
        form.cost_per_row += (d - 1) * float_pair_cost(screen.data.rows.d, lanes)


cdef void _allocate(Screen* screen, Arena* arena) noexcept nogil:
    cdef int64_t k = screen.k, d = screen.data.rows.d, most = screen.most_directions, words, i
    cdef Form* form
    for i in range(N_FORMS):
        form = &screen.forms[i]
        if form.wanted and i != DIRECT_FORM:
            form.packed.terms = <Terms*>take(arena, k, sizeof(Terms))
            words = k * ceil_div(form.d, form.per_word) + MAX_LANES  # Kernels read past the end.
            form.packed.words = <int32_t*>take_zeros(arena, words, sizeof(int32_t))
            form.packed.values = <float*>form.packed.words
    if screen.forms[NARROW_FORM].wanted:
        screen.directions = <double*>take(arena, (most + 1) * d, sizeof(double))
        screen.basis.values = <float*>take(arena, most * d, sizeof(float))
        screen.basis.terms = <Terms*>take_zeros(arena, most, sizeof(Terms))
    if is_sparse(&screen.data.rows):
        open_lines(&screen.lines, screen.data, screen.centers, screen.k, &screen.frame, arena)
    for i in range(screen.data.team.size):
        screen.desks[i] = new_desk(screen, arena)


cdef Desk* new_desk(const Screen* screen, Arena* arena) noexcept nogil:
    cdef int64_t chunk = min(screen.k, <int32_t>CHUNK)
    cdef Desk* desk = <Desk*>take_zeros(arena, 1, sizeof(Desk))
    if desk == NULL:
        return NULL
    if screen.forms[FLOAT_FORM].wanted:
        _open_tile(&desk.full, screen.data.rows.d, screen.forms[BYTE_FORM].wanted, arena)
    if screen.forms[SHORT_FORM].wanted:
        desk.shorts.words = <int32_t*>take(arena, ceil_div(screen.data.rows.d, 2), 4 * TILE)
    if screen.forms[NARROW_FORM].wanted:
        _open_tile(&desk.narrow, screen.most_directions + 1, True, arena)
    desk.full.scores = <float*>take(arena, chunk, TILE * sizeof(float))
    if desk.full.scores != NULL and is_sparse(&screen.data.rows):
        memset(desk.full.scores, 0, chunk * TILE * sizeof(float))  # Spare lanes are read too.
    desk.shorts.scores = desk.narrow.scores = desk.full.scores
    desk.sieve.marks = <uint64_t*>take(arena, chunk, sizeof(uint64_t))
    desk.hits = <int32_t*>take(arena, chunk, sizeof(int32_t))
    return desk


cdef void _open_tile(Tile* tile, int64_t d, bint with_bytes, Arena* arena) noexcept nogil:
    tile.values = <float*>take(arena, d + 3, TILE * sizeof(float))
    if with_bytes:
        tile.words = <int32_t*>take(arena, ceil_div(d, 4), TILE * sizeof(int32_t))
        tile.bias = <int32_t*>take(arena, ceil_div(d, MIN_RUN), TILE * sizeof(int32_t))


cdef double least_cost(const Screen* screen, int64_t count) noexcept nogil:
    """Of loading one dense row, and screening it against so many centres in the best form."""
    cdef double least = form_cost(&screen.forms[FLOAT_FORM], count)
    cdef int i
    for i in range(N_FORMS):
        if screen.forms[i].ready:
            least = min(least, form_cost(&screen.forms[i], count))
    return pack_cost(screen.data.rows.d) + least


cdef Tile* prepare(const Screen* screen, Desk* desk, int form) noexcept nogil:
    """Bring the desk's rows into a form that has a tile, unless they already are in it."""
    cdef const Kernels* kernels = &screen.data.kernels
    cdef Tile* tile = &desk.full
    if not desk.prepared[FLOAT_FORM]:
        _pack_rows(screen, desk, packs_columns(screen) and form < BYTE_FORM)
    if form == SHORT_FORM or form == NARROW_FORM:
        tile = &desk.shorts if form == SHORT_FORM else &desk.narrow
    if desk.prepared[form]:
        return tile
    desk.prepared[form] = True
    if form == SHORT_FORM:
        kernels.shorten(&desk.full, tile)
    if form == NARROW_FORM:
        kernels.project(
            &desk.full, &screen.basis, screen.all_ids, <int>screen.forms[form].d - 1, tile
        )
    if screen.forms[form].per_word == 4:
        kernels.quantize(tile)
    return tile


cdef void _pack_rows(const Screen* screen, Desk* desk, bint by_columns) noexcept nogil:
    cdef const Data* data = screen.data
    cdef const int64_t* in_x
    cdef int64_t[TILE] room
    cdef Batch batch
    desk.prepared[FLOAT_FORM] = True
    if by_columns:
        in_x = rows_in_x(&data.rows, desk.rows, desk.full.count, room)
        pack_columns(&data.kernels, &data.rows, in_x, &screen.frame, &desk.full)
    else:
        fetch(data, desk.thread, desk.rows, desk.full.count, &batch)
        data.kernels.pack(&desk.full, &batch, &screen.frame, FAR_ROW)


cdef bint packs_columns(const Screen* screen) noexcept nogil:
    """Columns go straight into a tile, unless the rows have to be staged anyway."""
    return suits_columns(&screen.data.rows) and not (screen.data.cosine or screen.measures)


cdef struct Packing:
    Screen* screen
    const int32_t* ids
    int32_t count


cdef Status pack_all(Screen* screen, int32_t count) noexcept nogil:
    """Fit the frame and the basis to the first `count` centres, and pack them."""
    cdef int form
    if not screen.enabled:
        return OK
    fit_frame(&screen.frame, screen.data, screen.centers, count)
    if is_sparse(&screen.data.rows):
        return pack_lines(&screen.lines, screen.all_ids, count, True)
    for form in range(N_FORMS):
        screen.forms[form].ready = screen.forms[form].wanted
    if screen.forms[NARROW_FORM].wanted:
        _fit_basis(screen, count)
    return pack_some(screen, screen.all_ids, count)


cdef void _fit_basis(Screen* screen, int32_t count) noexcept nogil:
    cdef int most = screen.most_directions
    if screen.data.path == BY_COST:
        most = <int>(<int64_t>most * count // screen.k)
    cdef int64_t m = find_basis(
        screen.data, screen.centers, count, screen.frame.origin, most, screen.directions
    ), i
    for i in range(m * screen.data.rows.d):
        screen.basis.values[i] = <float>screen.directions[i]
    _describe(screen, NARROW_FORM, m + 1)
    screen.forms[NARROW_FORM].ready = m > 0


cdef Status pack_some(Screen* screen, const int32_t* ids, int32_t count) noexcept nogil:
    """Pack centres that have changed, in the frame as it is."""
    cdef Packing job = Packing(screen, ids, count)
    cdef double cost = 4 * count * pack_cost(screen.data.rows.d)
    if not screen.enabled:
        return OK
    if is_sparse(&screen.data.rows):
        return pack_lines(&screen.lines, ids, count, False)
    return parallel_for(screen.data.team, _pack_tile, &job, ceil_div(count, TILE), cost)


cdef Status _pack_tile(void* context, int64_t index, int thread) noexcept nogil:
    cdef Packing* job = <Packing*>context
    cdef Screen* screen = job.screen
    cdef PackedCenters* floats = &screen.forms[FLOAT_FORM].packed
    cdef const int32_t* ids = job.ids + index * TILE
    cdef Batch batch
    cdef int form, r
    batch.d, batch.type, batch.scaled = screen.data.rows.d, OF_DOUBLES, False
    batch.count = <int>min(job.count - index * TILE, <int64_t>TILE)
    for r in range(batch.count):
        batch.row[r] = screen.centers + ids[r] * screen.data.pitch
        floats.terms[ids[r]].term = screen.data.kernels.pack_center(
            <const double*>batch.row[r], batch.d, &screen.frame, floats.values + ids[r] * batch.d
        )
    memset(screen.desks[thread].prepared, 0, sizeof(screen.desks[thread].prepared))
    for form in range(SHORT_FORM, N_FORMS):
        if screen.forms[form].ready:
            _pack_as_rows(screen, screen.desks[thread], form, &batch, ids)
    return OK


cdef void _pack_as_rows(
    Screen* screen, Desk* desk, int index, Batch* centers, const int32_t* ids
) noexcept nogil:
    """Bring centres into a form as if they were rows, then copy each out of its lane."""
    cdef Form* form = &screen.forms[index]
    cdef int r
    if not desk.prepared[FLOAT_FORM]:
        desk.full.ahead.count = 0  # The last rows loaded here may have left a list that is gone.
        screen.data.kernels.pack(&desk.full, centers, &screen.frame, FAR_CENTER)
        desk.prepared[FLOAT_FORM] = True
    cdef const Tile* tile = prepare(screen, desk, index)
    for r in range(centers.count):
        form.packed.terms[ids[r]].term = FAR_SCORE if desk.full.norm[r] < 0 else tile.term[r]
        if form.per_word == 1:
            _copy_floats(form, tile, r, ids[r])
        else:
            _copy_words(form, tile, r, ids[r], screen.data.kernels.byte_offset)


cdef void _copy_floats(Form* form, const Tile* tile, int r, int32_t j) noexcept nogil:
    cdef float* out = form.packed.values + j * form.d
    cdef int64_t t
    for t in range(form.d):
        out[t] = -2 * tile.values[t * TILE + r]


cdef void _copy_words(
    Form* form, const Tile* tile, int r, int32_t j, uint8_t byte_offset
) noexcept nogil:
    cdef int64_t words = ceil_div(form.d, form.per_word), w
    cdef int32_t* out = form.packed.words + j * words
    cdef Terms* terms = &form.packed.terms[j]
    for w in range(words):
        out[w] = tile.words[w * TILE + r]
    terms.step = -2 * tile.step[r]
    if form.per_word == 4:
        for w in range(4 * words):
            (<uint8_t*>out)[w] += byte_offset
        terms.slack = -2 * tile.slack[r]

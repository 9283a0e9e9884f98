"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), in far fewer than k passes.

A row's mass in the urn is its squared distance to the nearest centre so far. Candidates
for many centres are drawn at once, into a pool, and one screening pass marks the rows
that each could take over. A later trial accepts the pool's next candidate with the
probability (its mass now) / (its mass when drawn). That is rejection sampling, so the
trials have exactly the distribution of fresh draws.

Masses only fall, so the marks stay a superset of the rows that a candidate takes. Only
those rows are measured, and rows marked in vain add exactly nothing to any sum.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .base cimport OK, Arena, ceil_div, clamp, new_arena, release, status_of, take
from .centers cimport read_center
from .data cimport Data, distance_cost, fetch_weights, list_rows
from .distances cimport pair_distances
from .forms cimport Desk, Screen, open_screen, pack_all
from .frame cimport limit_for
from .isa cimport TILE, first_rows, pop_row
from .random cimport next_uniform
from .rows cimport prefetch_rows
from .screen cimport Upcoming, load_tile, sift
from .team cimport parallel_for, task_size
from .tuning cimport POOL_BYTES, STRIPE
from .urn cimport draw, is_empty, weigh_urn


cdef enum:
    MAX_POOL = 512  # enough for the int8 screen to run at full speed
    MAX_TRIALS = 16  # weighed in one pass
    MAX_BLOCK = 2048  # rows; their distances must fit a small thread stack


cdef struct Seeder:
    Urn* urn
    Data* data
    int64_t tiles  # words in one set of marks
    int64_t block  # tiles in a task that measures; fixed by d, as it orders a sum
    int64_t screen_block

    # The pool. Slot `capacity` holds the best trial for the current centre.
    Screen screen
    int32_t capacity, size, used
    int64_t row[MAX_POOL + 1]
    double mass[MAX_POOL]
    double* points
    uint64_t* marks
    int64_t chosen  # centres so far

    int n_trials
    int32_t trials[MAX_TRIALS]
    double* gains  # blocks x MAX_TRIALS


cdef Status plusplus(
    Urn* urn,
    Random* random,
    int64_t trials,
    int64_t* rows,
    double* centers,
    int32_t* count,
    int32_t k,
) noexcept nogil:
    """Extend `count` centres, whose masses the urn holds, towards k while any row has mass."""
    cdef Arena arena = new_arena()
    cdef Seeder seeder
    cdef Status status = _open(&seeder, urn, k, &arena)
    while status == OK and count[0] < k:
        seeder.chosen = count[0]
        status = _run_trials(&seeder, random, trials, k - count[0])
        if status != OK or is_empty(urn):
            break
        rows[count[0]] = seeder.row[seeder.capacity]
        read_center(urn.data, 0, rows[count[0]], centers + count[0] * urn.data.pitch)
        count[0] += 1
        status = _over_marks(&seeder, _take_block, 1)
    release(&arena)
    return status


cdef Status _open(Seeder* seeder, Urn* urn, int32_t k, Arena* arena) noexcept nogil:
    cdef int64_t n = urn.data.rows.n, d = max(urn.data.rows.longest, 1)
    seeder.urn, seeder.data = urn, urn.data
    seeder.tiles = ceil_div(n, TILE)
    seeder.block = clamp((1 << 20) // (d * TILE), 1, MAX_BLOCK // TILE)
    # With the best trial's, the marks take 3 bytes per row, plus POOL_BYTES.
    seeder.capacity = <int32_t>clamp(
        min(23 + POOL_BYTES // seeder.tiles // 8, 2 * <int64_t>k + 8), 1, MAX_POOL
    )
    seeder.size = seeder.used = 0
    seeder.points = <double*>take(arena, (seeder.capacity + 1) * urn.data.pitch, sizeof(double))
    seeder.marks = <uint64_t*>take(arena, (seeder.capacity + 1) * seeder.tiles, 8)
    seeder.gains = <double*>take(
        arena, ceil_div(seeder.tiles, seeder.block), MAX_TRIALS * sizeof(double)
    )
    return status_of(arena) or open_screen(
        &seeder.screen, urn.data, seeder.points, seeder.capacity, arena
    )


cdef inline double* _point(const Seeder* seeder, int64_t slot) noexcept nogil:
    return seeder.points + slot * seeder.data.pitch


cdef inline uint64_t* _marks(const Seeder* seeder, int64_t slot) noexcept nogil:
    return seeder.marks + slot * seeder.tiles


cdef void _mark_all(Seeder* seeder, int64_t slot) noexcept nogil:
    cdef int64_t n = seeder.data.rows.n, tile
    for tile in range(seeder.tiles):
        _marks(seeder, slot)[tile] = first_rows(<int>min(n - tile * TILE, <int64_t>TILE))


cdef Status _run_trials(
    Seeder* seeder, Random* random, int64_t trials, int64_t centers_left
) noexcept nogil:
    """Leave the trial that lowers the potential most in the last slot."""
    cdef int64_t left = trials, slot
    cdef double best_gain = -1
    cdef Status status = OK
    while left > 0 and status == OK:
        if seeder.used == seeder.size:
            # The marks of a pool get stale by half before it is used up.
            status = _fill_pool(
                seeder, random, left + trials * min(seeder.chosen // 2, centers_left - 1)
            )
            if status != OK or is_empty(seeder.urn):
                break
        seeder.n_trials = 0
        while seeder.used < seeder.size and seeder.n_trials < min(left, <int64_t>MAX_TRIALS):
            slot = seeder.used
            seeder.used += 1
            seeder.trials[seeder.n_trials] = <int32_t>slot
            seeder.n_trials += (
                next_uniform(random) < seeder.urn.mass[seeder.row[slot]] / seeder.mass[slot]
            )
        left -= seeder.n_trials
        if trials == 1 and seeder.n_trials == 1:
            _keep(seeder, seeder.trials[0])
        elif seeder.n_trials > 0:
            status = _keep_best(seeder, &best_gain)
    return status


cdef Status _fill_pool(Seeder* seeder, Random* random, int64_t wanted) noexcept nogil:
    cdef Data* data = seeder.data
    cdef Status status = weigh_urn(seeder.urn)
    cdef int32_t slot
    if status != OK or is_empty(seeder.urn):
        return status
    seeder.size, seeder.used = <int32_t>min(wanted, <int64_t>seeder.capacity), 0
    for slot in range(seeder.size):
        seeder.row[slot] = draw(seeder.urn, random)
        seeder.mass[slot] = seeder.urn.mass[seeder.row[slot]]
        read_center(data, 0, seeder.row[slot], _point(seeder, slot))
        if not seeder.screen.enabled:
            _mark_all(seeder, slot)
    if not seeder.screen.enabled:
        return OK
    cdef double cost = TILE * seeder.screen.row_cost * seeder.size / seeder.capacity
    seeder.screen_block = task_size(data.team, seeder.tiles, cost, 8, STRIPE // TILE)
    return pack_all(&seeder.screen, seeder.size) or parallel_for(
        data.team,
        _screen_block,
        seeder,
        ceil_div(seeder.tiles, seeder.screen_block),
        seeder.tiles * cost,
    )


cdef Status _screen_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Seeder* seeder = <Seeder*>context
    cdef const Screen* screen = &seeder.screen
    cdef int64_t n = seeder.data.rows.n, first = block * seeder.screen_block, tile, slot
    cdef int64_t[2 * TILE] rows
    cdef Desk* desk
    cdef int listed, count, r
    for tile in range(first, min(first + seeder.screen_block, seeder.tiles)):
        listed = list_rows(tile * TILE, n, 2 * TILE, rows)
        count = min(listed, <int>TILE)
        desk = load_tile(screen, thread, rows, count, Upcoming(&rows[count], listed - count))
        desk.sieve.rows = first_rows(count)
        for r in range(count):
            desk.sieve.limit[r] = limit_for(&screen.frame, seeder.urn.mass[tile * TILE + r])
        sift(screen, desk, screen.all_ids, seeder.size)
        for slot in range(seeder.size):
            _marks(seeder, slot)[tile] = desk.sieve.marks[slot]
    return OK


cdef Status _keep_best(Seeder* seeder, double* best_gain) noexcept nogil:
    cdef Status status = _over_marks(seeder, _gain_block, seeder.n_trials)
    cdef int64_t winner = -1, trial, block
    cdef double gain
    for trial in range(seeder.n_trials if status == OK else 0):
        gain = 0
        for block in range(ceil_div(seeder.tiles, seeder.block)):
            gain += seeder.gains[block * MAX_TRIALS + trial]
        if gain > best_gain[0]:
            best_gain[0], winner = gain, seeder.trials[trial]
    if winner >= 0:
        _keep(seeder, winner)
    return status


cdef void _keep(Seeder* seeder, int64_t slot) noexcept nogil:
    cdef int64_t best = seeder.capacity
    seeder.row[best] = seeder.row[slot]
    memcpy(_point(seeder, best), _point(seeder, slot), seeder.data.pitch * sizeof(double))
    memcpy(_marks(seeder, best), _marks(seeder, slot), seeder.tiles * sizeof(uint64_t))


cdef Status _over_marks(
    Seeder* seeder, Status (*task)(void*, int64_t, int) noexcept nogil, int slots
) noexcept nogil:
    cdef Data* data = seeder.data
    cdef double marked = min(3.0 / seeder.chosen, 1.0) * data.rows.n
    cdef double cost = slots * (seeder.tiles + marked * distance_cost(data))
    return parallel_for(data.team, task, seeder, ceil_div(seeder.tiles, seeder.block), cost)


cdef int64_t _measure_marked(
    const Seeder* seeder, int64_t slot, int64_t block, int thread, int64_t* rows, double* out
) noexcept nogil:
    """List a block's marked rows with their distances to the slot; return how many."""
    cdef const uint64_t* marks = _marks(seeder, slot)
    cdef int64_t first = block * seeder.block, count = 0, tile
    cdef uint64_t marked
    for tile in range(first, min(first + seeder.block, seeder.tiles)):
        marked = marks[tile]
        while marked:
            rows[count] = tile * TILE + pop_row(&marked)
            count += 1
    if count <= 4 * TILE:
        prefetch_rows(&seeder.data.rows, rows, count)
    pair_distances(seeder.data, thread, rows, _point(seeder, slot), NULL, count, out)
    return count


cdef Status _gain_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Seeder* seeder = <Seeder*>context
    cdef const double* mass = seeder.urn.mass
    cdef int64_t[MAX_BLOCK] rows
    cdef double[MAX_BLOCK] distances, weights
    cdef int64_t count, trial, i
    cdef double gain
    for trial in range(seeder.n_trials):
        count = _measure_marked(seeder, seeder.trials[trial], block, thread, rows, distances)
        fetch_weights(seeder.data, rows, count, weights)
        gain = 0
        for i in range(count):
            gain += weights[i] * (mass[rows[i]] - min(mass[rows[i]], distances[i]))
        seeder.gains[block * MAX_TRIALS + trial] = gain
    return OK


cdef Status _take_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Seeder* seeder = <Seeder*>context
    cdef double* mass = seeder.urn.mass
    cdef int64_t[MAX_BLOCK] rows
    cdef double[MAX_BLOCK] distances
    cdef int64_t i
    for i in range(_measure_marked(seeder, seeder.capacity, block, thread, rows, distances)):
        mass[rows[i]] = min(mass[rows[i]], distances[i])
    return OK

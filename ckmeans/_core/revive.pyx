"""A stream's starved centres each split a cluster that has much error.

A row of the batch is drawn by its share of the inertia. The starved centre goes next to that row's
centre, on the row's side. On the row itself, in many dimensions, it would attract no other.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .base cimport OK, Arena, new_arena, release, status_of, take
from .centers cimport round_center
from .data cimport Data, read_row
from .distances cimport distance_between, pair_distances
from .random cimport Random, hash_at, new_random
from .urn cimport draw, is_empty, weigh_urn

cdef double NUDGE = 1.0 / 64  # of the way from the centre to the row
# A cluster is small but real if it is this many mean squared distances from all others, and
# merging it would cost more than a mean cluster's inertia divided by the same.
cdef double REMOTE = 10


cdef Status revive(
    Stream* stream, Urn* urn, const int32_t* labels, const Summary* summary, double* shifts
) noexcept nogil:
    """The urn holds the batch's squared distances."""
    cdef Arena arena = new_arena()
    cdef const Data* data = urn.data
    cdef int32_t* starved = <int32_t*>take(&arena, stream.k, sizeof(int32_t))
    cdef double* point = <double*>take(&arena, data.pitch, sizeof(double))
    cdef Random random = new_random(hash_at(stream.seed, stream.n_steps))
    cdef Status status = status_of(&arena)
    cdef double weakest = INFINITY
    cdef int64_t row, i
    for i in range(_list_starved(data, stream, summary, starved, &weakest) if status == OK else 0):
        status = weigh_urn(urn)
        if status != OK or is_empty(urn):
            break
        row = draw(urn, &random)
        _place(data, row, stream.centers + labels[row] * data.pitch, point)
        _drop_copies(urn, labels, row)
        memcpy(stream.centers + starved[i] * data.pitch, point, data.pitch * sizeof(double))
        stream.counts[starved[i]], stream.support[starved[i]] = 0, weakest
        shifts[starved[i]] = INFINITY
    release(&arena)
    return status


cdef int32_t _list_starved(
    const Data* data, Stream* stream, const Summary* summary, int32_t* out, double* weakest
) noexcept nogil:
    """List up to half a batch of them, and find the least support of the others."""
    cdef double highest = 0, total = 0, weight = 0, bar = 0, reach
    cdef int32_t count = 0, j
    for j in range(stream.k):
        highest, total = max(highest, stream.support[j]), total + stream.counts[j]
        weight += summary.weights[j]
    stream.unchecked += data.rows.n
    if stream.unchecked >= 10 * <int64_t>stream.k:
        bar, stream.unchecked = min(stream.starved, 1.0) * highest, 0
    for j in range(stream.k if weight > 0 and stream.starved > 0 else 0):
        if stream.support[j] > 0 and stream.support[j] >= bar:
            weakest[0] = min(weakest[0], stream.support[j])
            continue
        reach = summary.inertia / weight * max(REMOTE, total / stream.k / stream.counts[j] / REMOTE)
        if 2 * count < data.rows.n and (stream.counts[j] == 0 or _is_near(data, stream, j, reach)):
            out[count] = j
            count += 1
    return count


cdef bint _is_near(const Data* data, const Stream* stream, int32_t j, double reach) noexcept nogil:
    cdef const double* center = stream.centers + j * data.pitch
    cdef const double* other
    cdef int32_t i
    for i in range(stream.k):
        other = stream.centers + i * data.pitch
        if i != j and distance_between(&data.kernels, other, center, data.rows.d) <= reach:
            return True
    return False


cdef void _place(const Data* data, int64_t row, const double* center, double* out) noexcept nogil:
    """Take the row itself if rounding undoes the nudge."""
    cdef double before, after
    cdef int64_t t
    read_row(data, 0, row, out)
    for t in range(data.rows.d):
        out[t] = center[t] + NUDGE * (out[t] - center[t])
    round_center(data, out)
    pair_distances(data, 0, &row, center, NULL, 1, &before)
    pair_distances(data, 0, &row, out, NULL, 1, &after)
    if not after < before:
        read_row(data, 0, row, out)
        round_center(data, out)


cdef void _drop_copies(Urn* urn, const int32_t* labels, int64_t row) noexcept nogil:
    cdef double mass = urn.mass[row]
    cdef int64_t i
    for i in range(urn.data.rows.n):
        if urn.mass[i] == mass and labels[i] == labels[row]:
            urn.mass[i] = 0

"""Centres that are copies of earlier ones.

A copy is never a row's nearest centre, as ties go to the lowest index. But no screen can rule it
out, so a search had better leave it aside. Random rows of discrete data make many.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from .base cimport take
from .data cimport BY_COST, PLAIN, Data
from .tuning cimport hash_cost

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef void open_copies(Copies* copies, const Screen* screen, Arena* arena) noexcept nogil:
    """Make room for `find_copies`, if that would cost under 7% of a pass."""
    cdef const Data* data = screen.data
    cdef bint wanted = data.path != PLAIN
    copies[0] = Copies(screen.k, screen.all_ids, NULL, NULL, 63)
    if data.path == BY_COST:
        wanted = data.rows.n * screen.row_cost > 15.0 * screen.k * hash_cost(data.rows.d)
    if not wanted:
        return
    while _slots(copies) < 2 * <int64_t>screen.k:
        copies.shift -= 1
    copies.ids = <int32_t*>take(arena, screen.k, sizeof(int32_t))
    copies.copied = <uint8_t*>take(arena, screen.k, 1)
    copies.table = <int32_t*>take(arena, _slots(copies), sizeof(int32_t))


cdef void find_copies(Copies* copies, const Screen* screen) noexcept nogil:
    cdef int32_t* slot
    cdef int32_t j
    if copies.table == NULL:
        return
    memset(copies.table, -1, _slots(copies) * sizeof(int32_t))
    copies.count = 0
    for j in range(screen.k):
        slot, copies.copied[j] = _find_slot(copies, screen, j), False
        if slot[0] < 0:
            slot[0] = copies.ids[copies.count] = j
            copies.count += 1
        else:
            copies.copied[slot[0]] = True


cdef inline int64_t _slots(const Copies* copies) noexcept nogil:
    return 1LL << (64 - copies.shift)


cdef int32_t* _find_slot(const Copies* copies, const Screen* screen, int32_t j) noexcept nogil:
    """That of an equal centre, or else a free one."""
    cdef int64_t d = screen.data.rows.d, pitch = screen.data.pitch
    cdef const double* center = screen.centers + j * pitch
    cdef int64_t at = _hash(center, d) >> copies.shift
    while copies.table[at] >= 0:
        if memcmp(center, screen.centers + copies.table[at] * pitch, d * sizeof(double)) == 0:
            break
        at = (at + 1) & (_slots(copies) - 1)
    return copies.table + at


cdef inline uint64_t _hash(const double* values, int64_t d) noexcept nogil:
    cdef uint64_t total = 0, bits
    cdef int64_t t
    for t in range(d):
        memcpy(&bits, values + t, sizeof(bits))
        bits = ((bits ^ bits >> 32) + t * GOLDEN) * GOLDEN
        total += bits ^ bits >> 32
    return (total ^ total >> 32) * GOLDEN

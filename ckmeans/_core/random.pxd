# SplitMix64 (Steele, Lea and Flood, 2014): the same draws on every machine.

from libc.stdint cimport uint64_t


cdef struct Random:
    uint64_t state


cdef inline uint64_t hash_at(uint64_t seed, uint64_t position) noexcept nogil:
    """Draw number `position` of a stream, without the draws before it."""
    cdef uint64_t z = seed + position * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline Random new_random(uint64_t seed) noexcept nogil:
    return Random(state=hash_at(seed, 1))


cdef inline uint64_t next_bits(Random* random) noexcept nogil:
    random.state += 0x9E3779B97F4A7C15ULL
    return hash_at(random.state, 0)


cdef inline double next_uniform(Random* random) noexcept nogil:
    """A multiple of 2^-53 in [0, 1)."""
    return <double>(next_bits(random) >> 11) / <double>(1ULL << 53)

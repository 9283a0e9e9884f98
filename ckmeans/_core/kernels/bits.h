/* Single instructions that C has no operator for. A set of a tile's rows is a mask. */
#ifndef CKMEANS_BITS_H
#define CKMEANS_BITS_H

#include <stdint.h>
#include <string.h>

#if defined(__GNUC__) || defined(__clang__)
#define ck_lowest_bit __builtin_ctzll
#define ck_prefetch __builtin_prefetch
#else
#include <intrin.h>
#define ck_prefetch(address) ((void)(address))
static inline int ck_lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#endif

/* The first `count` rows, for 1 <= count <= 64. */
static inline uint64_t ck_first_rows(int count) { return UINT64_MAX >> (64 - count); }

/* Remove the first row from a set that is not empty, and return it. */
static inline int ck_pop_row(uint64_t *rows) {
    int row = ck_lowest_bit(*rows);
    *rows &= *rows - 1;
    return row;
}

static inline int ck_count_rows(uint64_t rows) {
    rows -= rows >> 1 & 0x5555555555555555;
    rows = (rows & 0x3333333333333333) + (rows >> 2 & 0x3333333333333333);
    return (int)(((rows + (rows >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

/* float16 to float32, without branches and without subnormal arithmetic. */
static inline float ck_widen_half(uint16_t half) {
    uint32_t exponent = half & 0x7C00u;
    uint32_t subnormal = -(uint32_t)(exponent == 0), special = -(uint32_t)(exponent == 0x7C00u);
    /* Rebias the exponent. A subnormal gains a leading one, worth 2^-14, to subtract. */
    uint32_t bits = ((half & 0x7FFFu) << 13) + (112u << 23), excess = subnormal & 113u << 23;
    float value, surplus;
    bits += (special & 112u << 23) + (subnormal & 1u << 23);
    memcpy(&value, &bits, 4), memcpy(&surplus, &excess, 4);
    value -= surplus;
    memcpy(&bits, &value, 4);
    bits |= (half & 0x8000u) << 16;
    memcpy(&value, &bits, 4);
    return value;
}

#endif

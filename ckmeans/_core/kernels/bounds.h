/* Each row's bounds on the distance to its own centre and to all others. */

/* |c|^2 <= 2 |x|^2 + 2 D turns the upper bound of screen.h into one that needs no centre:
 * D < (score + 6 gamma |x|^2 + 4 tiny) / (1 - 4 gamma). */
KERNEL uint64_t conclude(const ck_tile *tile, float *upper, float *lower) {
    floats zero = v_splat(0), slack = v_splat(6 * tile->gamma), tiny = v_splat(4 * tile->tiny);
    floats stretch = v_splat(CK_UP * CK_UP / (1 - 4 * tile->gamma));
    uint64_t proven = 0;
    for (int r = 0; r < tile->count; r += LANES) {
        floats norm = v_load(tile->norm + r), best = v_max(v_load(tile->best + r), zero);
        floats square = v_mul(v_add(best, v_fma(norm, slack, tiny)), stretch);
        floats above = v_sqrt(v_max(square, zero));
        floats below = v_mul(v_sqrt(v_max(v_load(tile->second + r), zero)), v_splat(CK_DOWN));
        v_store(upper + r, above);
        v_store(lower + r, below);
        /* A far row's square is negative, and a far leader's is too large. */
        uint64_t near = v_bits(v_less(zero, square)) & v_bits(v_less(square, v_splat(CK_FAR_ROW)));
        proven |= (near & v_bits(v_less(above, below))) << r;
    }
    return ~proven & ck_first_rows(tile->count);
}

KERNEL uint64_t loosen(const ck_drifts *drifts, const int32_t *labels, int count, float *upper,
                       float *lower, float *before) {
    const ck_drift *each = drifts->each;
    floats largest = v_splat(drifts->largest);
    int32_t padded[CK_TILE];
    uint64_t apart = 0;
    if (count % LANES) {
        for (int r = 0; r < CK_TILE; r++) padded[r] = r < count ? labels[r] : 0;
        labels = padded;
    }
    for (int r = 0; r < count; r += LANES) {
        enum { OWN, NEAR, REACH, CLEARANCE };
        floats drift[4];
        UNROLL for (int i = 0; i < 4; i++) {
            quad quads[LANES / 4];
            UNROLL for (int q = 0; q < LANES / 4; q++)
                quads[q] = q_load(&each[labels[r + 4 * q + i]].own);
            drift[i] = v_join(quads);
        }
        v_transpose(drift);
        floats old = v_load(lower + r);
        floats above = v_mul(v_add(v_load(upper + r), drift[OWN]), v_splat(CK_UP));
        floats to_far = v_max(v_sub(old, largest), v_sub(drift[REACH], above));
        floats to_all = v_min(v_sub(old, drift[NEAR]), to_far);
        floats below = v_mul(v_max(to_all, v_sub(drift[CLEARANCE], above)), v_splat(CK_DOWN));
        v_store(before + r, old);
        v_store(upper + r, above);
        v_store(lower + r, below);
        apart |= v_bits(v_less(above, below)) << r;
    }
    return ~apart & ck_first_rows(count);
}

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
    floats largest = v_splat(drifts->largest), second = v_splat(drifts->second);
    float own[CK_TILE];
    uint64_t apart = 0;
    int r = 0;
    for (const float *each = drifts->each; r < count; r++) own[r] = each[labels[r]];
    for (; r % LANES; r++) own[r] = 0;
    for (r = 0; r < count; r += LANES) {
        floats drift = v_load(own + r), others = v_select(v_less(drift, largest), largest, second);
        floats above = v_mul(v_add(v_load(upper + r), drift), v_splat(CK_UP));
        floats below = v_mul(v_sub(v_load(lower + r), others), v_splat(CK_DOWN));
        v_store(before + r, v_load(lower + r));
        v_store(upper + r, above);
        v_store(lower + r, below);
        apart |= v_bits(v_less(above, below)) << r;
    }
    return ~apart & ck_first_rows(count);
}

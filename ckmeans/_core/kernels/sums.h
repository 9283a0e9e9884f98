/* Float64 sums that keep what rounding drops. The order of operations is part of the result. */

/* Add x to *sum and return exactly what rounding dropped (Knuth's two-sum). */
INLINE double add_exactly(double *sum, double x) {
    double before = *sum, after = before + x, part = after - before;
    *sum = after;
    return (before - (after - part)) + (x - part);
}

/* Add x + small to high + low. Afterwards, as before, high + low is within `lost` of the
 * true sum: on most data `lost` stays 0, and a row is removed without a trace. */
INLINE void add(double *high, double *low, double *lost, double x, double small, int has_small) {
    double dropped = fabs(add_exactly(low, add_exactly(high, x)));
    if (has_small) dropped += fabs(add_exactly(low, small));
    *lost += dropped;
}

INLINE void add_values(double *restrict high, double *restrict low, double *restrict lost,
                       const void *restrict row, int64_t start, int64_t stop, double weight,
                       int single, int unit) {
    for (int64_t t = start; t < stop; t++) {
        double x = value_at(row, t, single), product = weight * x;
        add(high + t, low + t, lost + t, product, unit ? 0 : fma(weight, x, -product), !unit);
    }
}

/* float32 values nearly always fit into the high part, which takes a third of the work. A
 * sum is exact if each term can be had back from it, as one of the two differences is. */
INLINE void add_singles(double *high, double *low, double *lost, const float *row,
                        const char *later, int64_t d, double sign) {
    int64_t t = 0;
    for (; t + DOUBLE_LANES <= d; t += DOUBLE_LANES) {
        ck_prefetch(later + 4 * t);
        doubles x = d_mul(d_widen(row + t), d_splat(sign));
        doubles before = d_load(high + t), after = d_add(before, x);
        if (d_differ(d_sub(after, before), x) | d_differ(d_sub(after, x), before))
            add_values(high, low, lost, row, t, t + DOUBLE_LANES, sign, 1, 1);
        else
            d_store(high + t, after);
    }
    for (; t < d; t++) {
        double x = sign * row[t], before = high[t], after = before + x;
        if (after - before != x || after - x != before)
            add_values(high, low, lost, row, t, t + 1, sign, 1, 1);
        else
            high[t] = after;
    }
}

INLINE void accumulate_as(const ck_batch *batch, const double *weights, const int32_t *ids,
                          double *sums, int single, int unit) {
    int64_t d = batch->d, width = d + 1;
    for (int r = 0; r < batch->count; r++) {
        double *high = sums + ids[r] * CK_SUM_PARTS * width;
        double *low = high + width, *lost = low + width;
        if (single && unit)
            add_singles(high, low, lost, batch->row[r], later_row(batch, r), d, weights[r]);
        else
            add_values(high, low, lost, batch->row[r], 0, d, weights[r], single, unit);
        if (unit)
            high[d] += weights[r];
        else
            add(high + d, low + d, lost + d, weights[r], 0, 0);
    }
}

KERNEL void accumulate(const ck_batch *batch, const double *weights, int unit,
                       const int32_t *ids, double *sums) {
    if (batch->single && unit) accumulate_as(batch, weights, ids, sums, 1, 1);
    else if (batch->single) accumulate_as(batch, weights, ids, sums, 1, 0);
    else if (unit) accumulate_as(batch, weights, ids, sums, 0, 1);
    else accumulate_as(batch, weights, ids, sums, 0, 0);
}

KERNEL void merge(double *restrict sum, const double *restrict other, int64_t width) {
    for (int64_t t = 0; t < width; t++) {
        add(sum + t, sum + width + t, sum + 2 * width + t, other[t], other[width + t], 1);
        sum[2 * width + t] += other[2 * width + t];
    }
}

/* The quotient of the high parts, corrected by its exact remainder. That is good to about
 * 2^-100 before the last rounding, so identical rows average to exactly that row. */
KERNEL void mean(const double *restrict sum, int64_t d, double *restrict out) {
    const double *low = sum + d + 1;
    double weight = sum[d], weight_low = add_exactly(&weight, low[d]);
    for (int64_t t = 0; t < d; t++) {
        double total = sum[t], total_low = add_exactly(&total, low[t]);
        double quotient = total / weight;
        double remainder = fma(-quotient, weight, total) + (total_low - quotient * weight_low);
        out[t] = quotient + remainder / weight;
    }
}

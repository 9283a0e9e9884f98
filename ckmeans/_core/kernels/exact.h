/* The float64 kernels. Their order of operations is part of the result, so they must be
 * compiled without contraction into FMA. */

INLINE double value_at(const void *row, int64_t t, int single) {
    return single ? ((const float *)row)[t] : ((const double *)row)[t];
}

/* The definition of the squared distance. Whole groups of eight features go to eight
 * running sums, which are added as a tree; the remaining features follow one by one. */
INLINE double distance(const void *row, const double *center, int64_t d, int single) {
    double total = 0;
    int64_t t = 0;
    if (d >= 8) {
        doubles sums[8 / DOUBLE_LANES];
        double s[8];
        UNROLL for (int v = 0; v < 8 / DOUBLE_LANES; v++) sums[v] = d_zero();
        for (; t + 8 <= d; t += 8) {
            UNROLL for (int v = 0; v < 8 / DOUBLE_LANES; v++) {
                int64_t at = t + v * DOUBLE_LANES;
                doubles x = single ? d_widen((const float *)row + at)
                                   : d_load((const double *)row + at);
                doubles difference = d_sub(x, d_load(center + at));
                sums[v] = d_add(sums[v], d_mul(difference, difference));
            }
        }
        UNROLL for (int v = 0; v < 8 / DOUBLE_LANES; v++) d_store(s + v * DOUBLE_LANES, sums[v]);
        total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    }
    UNROLL for (int left = 0; left < 7; left++, t++) {
        if (t == d) break;
        double difference = value_at(row, t, single) - center[t];
        total += difference * difference;
    }
    return total;
}

KERNEL void distances(const ck_batch *batch, const double *centers, const int32_t *ids,
                      double *out) {
    int64_t d = batch->d;
    if (batch->single)
        for (int r = 0; r < batch->count; r++)
            out[r] = distance(batch->row[r], centers + ids[r] * d, d, 1);
    else
        for (int r = 0; r < batch->count; r++)
            out[r] = distance(batch->row[r], centers + ids[r] * d, d, 0);
}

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

INLINE void add_row(double *restrict high, double *restrict low, double *restrict lost,
                    const void *restrict row, int64_t d, double weight, int single, int unit) {
    for (int64_t t = 0; t < d; t++) {
        double x = value_at(row, t, single), product = weight * x;
        add(high + t, low + t, lost + t, product, unit ? 0 : fma(weight, x, -product), !unit);
    }
    if (unit)
        high[d] += weight;
    else
        add(high + d, low + d, lost + d, weight, 0, 0);
}

KERNEL void accumulate(const ck_batch *batch, const double *weights, int unit,
                       const int32_t *ids, double *sums) {
    int64_t d = batch->d, width = d + 1;
    for (int r = 0; r < batch->count; r++) {
        double *high = sums + ids[r] * CK_SUM_PARTS * width;
        double *low = high + width, *lost = low + width;
        const void *row = batch->row[r];
        if (batch->single && unit) add_row(high, low, lost, row, d, weights[r], 1, 1);
        else if (batch->single) add_row(high, low, lost, row, d, weights[r], 1, 0);
        else if (unit) add_row(high, low, lost, row, d, weights[r], 0, 1);
        else add_row(high, low, lost, row, d, weights[r], 0, 0);
    }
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

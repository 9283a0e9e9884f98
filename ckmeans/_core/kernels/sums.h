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
                       row_view row, int64_t start, int64_t stop, double weight, int unit) {
    for (int64_t t = start; t < stop; t++) {
        double x = value_at(row, t), product = weight * x;
        add(high + t, low + t, lost + t, product, unit ? 0 : fma(weight, x, -product), !unit);
    }
}

/* float32 values nearly always fit into the high part, which takes a third of the work. A
 * sum is exact if each term can be had back from it, as one of the two differences is. */
INLINE void add_singles(double *high, double *low, double *lost, row_view row, const char *later,
                        int64_t d, double sign) {
    int checked = row.type != CK_BYTES; /* whose sums are always exact */
    int64_t t = 0;
    for (; t + DOUBLE_LANES <= d; t += DOUBLE_LANES) {
        ck_prefetch(later + offset_of(row, t));
        doubles x = d_mul(values_at(row, t), d_splat(sign));
        doubles before = d_load(high + t), after = d_add(before, x);
        if (checked && d_differ(d_sub(after, before), x) | d_differ(d_sub(after, x), before))
            add_values(high, low, lost, row, t, t + DOUBLE_LANES, sign, 1);
        else
            d_store(high + t, after);
    }
    for (; t < d; t++) {
        double x = sign * value_at(row, t), before = high[t], after = before + x;
        if (checked && (after - before != x || after - x != before))
            add_values(high, low, lost, row, t, t + 1, sign, 1);
        else
            high[t] = after;
    }
}

/* A unit row's values are at most 1. Their multiples of 2^-16 add exactly, and the rest to within
 * about 2^-70 of a row's length, which is all that a direction needs. */
INLINE void add_direction(double *high, double *low, row_view row, const char *later, int64_t d,
                          double sign) {
    const double grid = 0x1.8p36;
    int64_t t = 0;
    row.factor *= sign;
    for (; t + DOUBLE_LANES <= d; t += DOUBLE_LANES) {
        ck_prefetch(later + offset_of(row, t));
        doubles x = values_at(row, t), coarse = d_sub(d_add(x, d_splat(grid)), d_splat(grid));
        d_store(high + t, d_add(d_load(high + t), coarse));
        d_store(low + t, d_add(d_load(low + t), d_sub(x, coarse)));
    }
    for (; t < d; t++) {
        double x = value_at(row, t), coarse = (x + grid) - grid;
        high[t] += coarse, low[t] += x - coarse;
    }
}

INLINE void add_weight(double *sum, int64_t d, double weight, int unit) {
    if (unit)
        sum[d] += weight;
    else
        add(sum + d, sum + 2 * d + 1, sum + 3 * d + 2, weight, 0, 0);
}

INLINE void accumulate_as(const ck_batch *batch, const double *weights, const int32_t *ids,
                          double *sums, int unit, int kind) {
    int64_t d = batch->d, width = d + 1;
    for (int r = 0; r < batch->count; r++) {
        double *high = sums + ids[r] * CK_SUM_PARTS * width;
        double *low = high + width, *lost = low + width;
        if (kind & SCALED && unit)
            add_direction(high, low, view(batch, r, kind), later_row(batch, r), d, weights[r]);
        else if (kind != CK_DOUBLES && unit)
            add_singles(high, low, lost, view(batch, r, kind), later_row(batch, r), d, weights[r]);
        else
            add_values(high, low, lost, view(batch, r, kind), 0, d, weights[r], unit);
        add_weight(high, d, weights[r], unit);
    }
}

KERNEL void accumulate(const ck_batch *batch, const double *weights, int unit,
                       const int32_t *ids, double *sums) {
    if (unit) {
        BY_KIND(batch, accumulate_as, batch, weights, ids, sums, 1);
    } else {
        BY_KIND(batch, accumulate_as, batch, weights, ids, sums, 0);
    }
}

/* The three parts of an entry lie in three cache lines, so only those that change are touched. */
KERNEL void accumulate_sparse(const ck_entries *row, double weight, int unit, int64_t d,
                              double *sum) {
    double *low = sum + d + 1, *lost = low + d + 1;
    for (int64_t i = 0; i < row->count; i++) {
        int32_t t = row->column[i];
        double product = weight * row->value[i], small = fma(weight, row->value[i], -product);
        double carried = add_exactly(sum + t, product);
        if (carried == 0 && small == 0) continue;
        double dropped = fabs(add_exactly(low + t, carried));
        dropped += fabs(add_exactly(low + t, small));
        if (dropped != 0) lost[t] += dropped;
    }
    add_weight(sum, d, weight, unit);
}

KERNEL void long_norm(const double *values, int64_t d, double *out) {
    enum { WAYS = 16 };
    double high[WAYS] = {0}, low[WAYS] = {0}, count[WAYS] = {0};
    for (int64_t t = 0; t < d; t += WAYS)
        for (int i = 0, size = d - t < WAYS ? (int)(d - t) : WAYS; i < size; i++) {
            low[i] += add_exactly(high + i, values[t + i] * values[t + i]);
            count[i] += values[t + i] != 0 ? 1.0 : 0.0;
        }
    out[0] = out[1] = out[2] = 0;
    for (int i = 0; i < WAYS && i < d; i++) {
        out[1] += add_exactly(out, high[i]) + low[i];
        out[2] += count[i];
    }
    out[1] = add_exactly(out, out[1]);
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

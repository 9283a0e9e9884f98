/* The distances and pulls of fuzzy c-means for wide rows, which are read as they lie: a feature is
 * in each lane. A last, partial vector begins earlier, and clears the lanes that repeat. */
enum { WIDE_SQUARES = 256, WIDE_PULLS = 64 }; /* features that stay in the L1 cache */

/* Clear the first `repeated` lanes, if any. */
INLINE doubles clear_lanes(doubles x, int64_t repeated) {
    static const double numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    return d_if_above(d_load(numbers), d_splat((double)repeated), x, d_splat(0));
}

#define EACH_OF_TWO UNROLL for (int j = 0; j < size; j++) UNROLL for (int v = 0; v < 2; v++)

/* Two rows against `size` centres. */
INLINE void add_wide_squares(const row_view *rows, const double *centers, int64_t d, int size,
                             int64_t t, int64_t stop, double *out) {
    doubles sums[4][2];
    EACH_OF_TWO sums[j][v] = d_splat(0);
    for (; t + DOUBLE_LANES <= stop; t += DOUBLE_LANES) EACH_OF_TWO {
        doubles x = d_sub(values_at(rows[v], t), d_load(centers + j * d + t));
        sums[j][v] = d_mad(x, x, sums[j][v]);
    }
    int64_t last = stop - DOUBLE_LANES;
    if (t < stop) EACH_OF_TWO {
        doubles x = d_sub(values_at(rows[v], last), d_load(centers + j * d + last));
        x = clear_lanes(x, t - last);
        sums[j][v] = d_mad(x, x, sums[j][v]);
    }
    EACH_OF_TWO {
        doubles eight[8 / DOUBLE_LANES];
        UNROLL for (int i = 0; i < 8 / DOUBLE_LANES; i++) eight[i] = i ? d_splat(0) : sums[j][v];
        out[j * CK_PANEL + v] += d_tree(eight);
    }
}

INLINE void wide_squares_as(const ck_batch *batch, const double *centers, int64_t k, double *out,
                            int kind) {
    int64_t d = batch->d;
    for (int64_t t = 0; t < d; t += WIDE_SQUARES) {
        int64_t j = 0, stop = t + WIDE_SQUARES < d ? t + WIDE_SQUARES : d;
        UNROLL for (int shift = 2; shift >= 0; shift--)
            for (int size = 1 << shift; j + size <= k; j += size)
                for (int r = 0; r < batch->count; r += 2) {
                    row_view rows[] = {view(batch, r, kind),
                                       view(batch, r + (r + 1 < batch->count), kind)};
                    add_wide_squares(rows, centers + j * d, d, size, t, stop,
                                     out + j * CK_PANEL + r);
                }
    }
}

KERNEL void wide_squares(const ck_batch *batch, const double *centers, int64_t k, double *out) {
    if (batch->type == CK_SINGLES) wide_squares_as(batch, centers, k, out, CK_SINGLES);
    else wide_squares_as(batch, centers, k, out, CK_DOUBLES);
}

/* All rows on two vectors of `size` centres. */
INLINE void add_wide_pulls(const ck_batch *batch, const double *centers, int size, int64_t t,
                           const double *shares, double *out, int kind) {
    int64_t d = batch->d, first = t + 2 * DOUBLE_LANES <= d ? t : d - 2 * DOUBLE_LANES;
    doubles center[3][2], sums[3][2];
    EACH_OF_TWO {
        center[j][v] = d_load(centers + j * d + first + v * DOUBLE_LANES);
        sums[j][v] = d_splat(0);
    }
    for (int r = 0; r < batch->count; r++) EACH_OF_TWO {
        doubles x = d_sub(values_at(view(batch, r, kind), first + v * DOUBLE_LANES), center[j][v]);
        sums[j][v] = d_mad(d_splat(shares[j * CK_PANEL + r]), x, sums[j][v]);
    }
    if (first < t) EACH_OF_TWO sums[j][v] = clear_lanes(sums[j][v], t - first - v * DOUBLE_LANES);
    EACH_OF_TWO {
        double *sum = out + j * d + first + v * DOUBLE_LANES;
        d_store(sum, d_add(d_load(sum), sums[j][v]));
    }
}

INLINE void wide_pulls_as(const ck_batch *batch, const double *centers, int64_t k,
                          const double *shares, double *out, int kind) {
    int64_t d = batch->d;
    for (int64_t first = 0; first < d; first += WIDE_PULLS) {
        int64_t j = 0, stop = first + WIDE_PULLS < d ? first + WIDE_PULLS : d;
        UNROLL for (int size = 3; size > 0; size--)
            for (; j + size <= k; j += size)
                for (int64_t t = first; t < stop; t += 2 * DOUBLE_LANES)
                    add_wide_pulls(batch, centers + j * d, size, t, shares + j * CK_PANEL,
                                   out + j * d, kind);
    }
}

KERNEL void wide_pulls(const ck_batch *batch, const double *centers, int64_t k,
                       const double *shares, double *out) {
    if (batch->type == CK_SINGLES) wide_pulls_as(batch, centers, k, shares, out, CK_SINGLES);
    else wide_pulls_as(batch, centers, k, shares, out, CK_DOUBLES);
}

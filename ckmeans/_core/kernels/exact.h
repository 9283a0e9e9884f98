/* Float64 distances. The order of operations is part of the result, so this must be
 * compiled without contraction into FMA. */

INLINE double value_at(const void *row, int64_t t, int single) {
    return single ? ((const float *)row)[t] : ((const double *)row)[t];
}

/* The row to fetch into the cache while row r is read: about 2 KiB further on. */
INLINE const char *later_row(const ck_batch *batch, int r) {
    int later = r + (batch->d < 32 ? 16 : batch->d < 128 ? 8 : batch->d < 512 ? 2 : 1);
    return batch->row[later < batch->count ? later : r];
}

/* The definition of the squared distance. Whole groups of eight features go to eight
 * running sums, which are added as a tree; the remaining features follow one by one. */
INLINE double distance(const void *row, const char *later, const double *center, int64_t d,
                       int single) {
    double total = 0;
    int64_t t = 0;
    if (d >= 8) {
        doubles sums[8 / DOUBLE_LANES];
        UNROLL for (int v = 0; v < 8 / DOUBLE_LANES; v++) sums[v] = d_splat(0);
        for (; t + 8 <= d; t += 8) {
            ck_prefetch(later + t * (single ? 4 : 8));
            UNROLL for (int v = 0; v < 8 / DOUBLE_LANES; v++) {
                int64_t at = t + v * DOUBLE_LANES;
                doubles x = single ? d_widen((const float *)row + at)
                                   : d_load((const double *)row + at);
                doubles difference = d_sub(x, d_load(center + at));
                sums[v] = d_add(sums[v], d_mul(difference, difference));
            }
        }
        total = d_tree(sums);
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
            out[r] = distance(batch->row[r], later_row(batch, r), centers + ids[r] * d, d, 1);
    else
        for (int r = 0; r < batch->count; r++)
            out[r] = distance(batch->row[r], later_row(batch, r), centers + ids[r] * d, d, 0);
}

enum { PANEL_ROWS = 4, PANEL_VECTORS = LANES / DOUBLE_LANES };
typedef doubles panel_sums[PANEL_ROWS][PANEL_VECTORS];

/* Add the squares of features t, t + step, ... below `stop`, with a centre in each lane. */
INLINE void add_squares(panel_sums sums, const void *const *rows, const double *panel, int64_t t,
                        int64_t stop, int step, int single) {
    for (; t < stop; t += step)
        UNROLL for (int r = 0; r < PANEL_ROWS; r++) {
            doubles x = d_splat(value_at(rows[r], t, single));
            UNROLL for (int v = 0; v < PANEL_VECTORS; v++) {
                doubles difference = d_sub(x, d_load(panel + t * LANES + v * DOUBLE_LANES));
                sums[r][v] = d_add(sums[r][v], d_mul(difference, difference));
            }
        }
}

#define EACH_SUM \
    UNROLL for (int r = 0; r < PANEL_ROWS; r++) UNROLL for (int v = 0; v < PANEL_VECTORS; v++)

/* The operations of `distance`, in the same order. */
INLINE void panel_rows(const void *const *rows, const double *panel, int64_t d, double *out,
                       int single) {
    panel_sums s[8], sums;
    int64_t whole = d - d % 8;
    EACH_SUM sums[r][v] = d_splat(0);
    if (whole) {
        for (int i = 0; i < 8; i++) {
            EACH_SUM sums[r][v] = d_splat(0);
            add_squares(sums, rows, panel, i, whole, 8, single);
            EACH_SUM s[i][r][v] = sums[r][v];
        }
#define PAIR(i) d_add(s[i][r][v], s[i + 1][r][v])
        EACH_SUM sums[r][v] = d_add(d_add(PAIR(0), PAIR(2)), d_add(PAIR(4), PAIR(6)));
    }
    add_squares(sums, rows, panel, whole, d, 1, single);
    EACH_SUM d_store(out + r * LANES + v * DOUBLE_LANES, d_sqrt(sums[r][v]));
}

KERNEL void panel_distances(ck_batch *batch, const double *panel, double *out) {
    for (int r = batch->count; r % PANEL_ROWS; r++) batch->row[r] = batch->row[0];
    for (int r = 0; r < batch->count; r += PANEL_ROWS) {
        if (batch->single)
            panel_rows(batch->row + r, panel, batch->d, out + r * LANES, 1);
        else
            panel_rows(batch->row + r, panel, batch->d, out + r * LANES, 0);
    }
}

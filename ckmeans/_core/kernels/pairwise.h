/* Float64 distances in the form |x|^2 + |y|^2 - 2 x.y, which takes a third of the operations of
 * the definition. Every lane does the same fused operations on every instruction set. */

KERNEL int pairwise(const double *rows, const double *norms, const double *panel, int64_t d,
                    double least, int root, double *out) {
    int unsure = 0;
    for (int j = 0; j < CK_PANEL; j += 2 * DOUBLE_LANES) {
        doubles sums[CK_PANEL_ROWS][2], y[2];
        UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++)
            UNROLL for (int v = 0; v < 2; v++)
                sums[r][v] = d_add(d_splat(norms[r]),
                                   d_load(panel + d * CK_PANEL + j + v * DOUBLE_LANES));
        int64_t t = 0;
        do {
            UNROLL for (int v = 0; v < 2; v++)
                y[v] = d_load(panel + t * CK_PANEL + j + v * DOUBLE_LANES);
            UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++) {
                doubles x = d_splat(rows[r * d + t]);
                UNROLL for (int v = 0; v < 2; v++) sums[r][v] = d_fma(x, y[v], sums[r][v]);
            }
        } while (++t < d);
        UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++)
            UNROLL for (int v = 0; v < 2; v++) {
                unsure |= !d_all_above(sums[r][v], d_splat(least * norms[r])) << r;
                d_store(out + r * CK_PANEL + j + v * DOUBLE_LANES,
                        root ? d_sqrt(sums[r][v]) : sums[r][v]);
            }
    }
    return unsure;
}

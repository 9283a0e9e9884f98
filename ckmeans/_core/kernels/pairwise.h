/* Float64 distances in the form |x|^2 + |y|^2 - 2 x.y, which takes a third of the operations of
 * the definition. Every lane does the same fused operations on every instruction set. */

typedef doubles pair_sums[CK_PANEL_ROWS][2];

INLINE void add_feature(pair_sums sums, const double *x, int64_t d, const double *line) {
    doubles y[2] = {d_load(line), d_load(line + DOUBLE_LANES)};
    UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++)
        UNROLL for (int v = 0; v < 2; v++) sums[r][v] = d_fma(d_splat(x[r * d]), y[v], sums[r][v]);
}

INLINE double *take_root(double *square) {
    d_store(square, d_sqrt(d_load(square)));
    return square + DOUBLE_LANES;
}

/* Roots are slow, but have a unit of their own. So those of finished rows are taken among the
 * products of the next. */
KERNEL void pairwise(const double *rows, const double *norms, int64_t count, const double *panel,
                     int64_t d, double least, int root, double *out, uint8_t *unsure) {
    double *square = out, *end = out + count * CK_PANEL;
    for (; out < end; out += CK_PANEL_ROWS * CK_PANEL) {
        int found = 0;
        for (int j = 0; j < CK_PANEL; j += 2 * DOUBLE_LANES) {
            const double *line = panel + j, *x = rows, *stop = rows + d;
            pair_sums sums;
            UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++)
                UNROLL for (int v = 0; v < 2; v++)
                    sums[r][v] =
                        d_add(d_splat(norms[r]), d_load(line + d * CK_PANEL + v * DOUBLE_LANES));
            for (; root && square < out && x + 2 <= stop; x += 2, line += 2 * CK_PANEL) {
                add_feature(sums, x, d, line);
                square = take_root(square);
                add_feature(sums, x + 1, d, line + CK_PANEL);
            }
            for (; x < stop; x++, line += CK_PANEL) add_feature(sums, x, d, line);
            UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++)
                UNROLL for (int v = 0; v < 2; v++) {
                    found |= !d_all_above(sums[r][v], d_splat(least * norms[r])) << r;
                    d_store(out + r * CK_PANEL + j + v * DOUBLE_LANES, sums[r][v]);
                }
        }
        while (root && square < out) square = take_root(square);
        for (int r = 0; r < CK_PANEL_ROWS; r++) *unsure++ = found >> r & 1;
        rows += CK_PANEL_ROWS * d, norms += CK_PANEL_ROWS;
    }
    while (root && square < end) square = take_root(square);
}

/* A strip is read in order, so this keeps its speed when a panel outgrows the L2 cache. */
KERNEL void strip_products(const double *rows, int64_t count, const double *strips, int64_t d,
                           double *out) {
#define EACH_PRODUCT \
    UNROLL for (int r = 0; r < CK_PANEL_ROWS; r++) UNROLL for (int v = 0; v < 2; v++)
    for (int64_t top = 0; top < count; top += CK_PANEL_ROWS, rows += CK_PANEL_ROWS * d)
        for (int j = 0; j < CK_PANEL; j += 2 * DOUBLE_LANES) {
            const double *line = strips + j / CK_STRIP * CK_STRIP * d + j % CK_STRIP;
            int64_t next = DOUBLE_LANES < CK_STRIP ? DOUBLE_LANES : CK_STRIP * d;
            pair_sums sums;
            EACH_PRODUCT sums[r][v] = d_splat(0);
            for (const double *x = rows; x < rows + d; x++, line += CK_STRIP)
                EACH_PRODUCT sums[r][v] =
                    d_fma(d_splat(x[r * d]), d_load(line + v * next), sums[r][v]);
            EACH_PRODUCT d_store(out + (top + r) * CK_PANEL + j + v * DOUBLE_LANES, sums[r][v]);
        }
}

/* Eight running sums per row, which are added as a tree. */
KERNEL void add_panel(const double *panel, int64_t count, double *row_sums, double *column_sums) {
    enum { VECTORS = CK_PANEL / DOUBLE_LANES, EIGHT = 8 / DOUBLE_LANES };
    doubles columns[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) columns[v] = d_splat(0);
    for (int64_t r = 0; r < count; r++) {
        doubles across[EIGHT];
        UNROLL for (int v = 0; v < VECTORS; v++) {
            doubles x = d_load(panel + r * CK_PANEL + v * DOUBLE_LANES);
            columns[v] = d_add(columns[v], x);
            across[v % EIGHT] = v < EIGHT ? x : d_add(across[v % EIGHT], x);
        }
        row_sums[r] = d_tree(across);
    }
    UNROLL for (int v = 0; v < VECTORS; v++) d_store(column_sums + v * DOUBLE_LANES, columns[v]);
}

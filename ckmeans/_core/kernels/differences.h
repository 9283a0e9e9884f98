/* Float64 distances from points to the columns of a panel, feature by feature. Absolute
 * differences give the same bits on every instruction set. Squares need not. */

INLINE void add_point_group(const double *points, int64_t pitch, int size, const double *panel,
                            int64_t d, int absolute, double *out) {
    for (int j = 0; j < CK_PANEL; j += 2 * DOUBLE_LANES) {
        doubles sums[4][2];
#define EACH_PAIR UNROLL for (int r = 0; r < size; r++) UNROLL for (int v = 0; v < 2; v++)
        EACH_PAIR sums[r][v] = d_load(out + r * CK_PANEL + j + v * DOUBLE_LANES);
        for (int64_t t = 0; t < d; t++) EACH_PAIR {
            doubles x = d_load(panel + t * CK_PANEL + j + v * DOUBLE_LANES);
            x = d_sub(x, d_splat(points[r * pitch + t]));
            sums[r][v] = absolute ? d_add(sums[r][v], d_abs(x)) : d_mad(x, x, sums[r][v]);
        }
        EACH_PAIR d_store(out + r * CK_PANEL + j + v * DOUBLE_LANES, sums[r][v]);
    }
}

INLINE void add_points(const double *points, int64_t pitch, int64_t count, const double *panel,
                       int64_t d, int absolute, double *out) {
    int64_t r = 0;
    UNROLL for (int shift = 2; shift >= 0; shift--)
        for (int size = 1 << shift; r + size <= count; r += size)
            add_point_group(points + r * pitch, pitch, size, panel, d, absolute, out + r * CK_PANEL);
}

KERNEL void add_differences(const double *points, int64_t pitch, int64_t count,
                            const double *panel, int64_t d, int absolute, double *out) {
    if (absolute) add_points(points, pitch, count, panel, d, 1, out);
    else add_points(points, pitch, count, panel, d, 0, out);
}

/* Narrow tiles, for data that mostly lie in a few directions.
 *
 * Let Q hold m orthonormal vectors, and let r_x be the length of what is left of x outside
 * them. Then x.c <= Qx.Qc + r_x r_c, so a screen of the m + 1 features (Qx, r_x), with the
 * terms of the full rows, still scores below the distance.
 *
 * Each computed coordinate is off by at most (d + 2) u |x|, so all of them by e |x|, with
 * e = sqrt(m) (d + 2) u. That changes Qx.Qc by about e N, and |Qx|^2 by 2 e |x|^2. Taking
 * epsilon = 3 e + 2 (d + 2) u <= 1/8 also covers the higher orders and the rounding of the
 * norms: r_x^2 gains epsilon |x|^2, and the row's term loses as much.
 */
KERNEL void project(const ck_tile *tile, const ck_centers *basis, const int32_t *ids, int m,
                    ck_tile *narrow) {
    /* Without terms, the scores against the basis are the coordinates. */
    ck_tile bare = *tile;
    memset(bare.term, 0, sizeof bare.term);
    bare.scores = narrow->values;
    screen(&bare, basis, ids, m, NULL);

    floats zero = v_splat(0), epsilon = v_splat((3 * sqrtf(m) + 2) * (tile->d + 2) * 0x1p-24f);
    narrow->d = m + 1, narrow->count = tile->count;
    narrow->gamma = tile->gamma, narrow->tiny = tile->tiny;
    for (int r = 0; r < whole_strips(tile->count); r += LANES) {
        floats inside = zero, norm = v_max(v_load(tile->norm + r), zero);
        /* The constant is for squares that underflow. */
        floats slack = v_fma(norm, epsilon, v_splat(tile->d * 0x1p-120f));
        for (int i = 0; i < m; i++) {
            floats x = v_load(narrow->values + i * CK_TILE + r);
            inside = v_fma(x, x, inside);
        }
        norm = v_add(norm, slack);
        v_store(narrow->values + m * CK_TILE + r, v_sqrt(v_max(v_sub(norm, inside), zero)));
        v_store(narrow->norm + r, norm);
        v_store(narrow->term + r, v_sub(v_load(tile->term + r), slack));
    }
}

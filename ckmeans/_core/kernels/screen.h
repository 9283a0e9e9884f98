/* The float32 screen.
 *
 * A score is (1 - gamma) N - 2 x.c - 2 tiny, with N = |x|^2 + |c|^2. With u = 2^-24, and to
 * first order, float32 arithmetic is off from the squared distance D by at most
 *
 *     4 u N          for rounding x and c, which moves x - c by u (|x| + |c|),
 *     (d + 2) u N    for the two norms, their factor and their sum,
 *     2 (d + 1) u N  for the dot product, as no partial sum exceeds 2 N.
 *
 * gamma = (4 d + 16) u covers these, the higher orders while gamma <= 1/8, and the rounding
 * of the float64 distance itself; tiny covers underflow in either precision. So
 *
 *     score < D < score + 2 gamma N + 4 tiny.
 *
 * The error of a score depends on its own row and centre alone: a distant centre loosens no
 * other centre's bound.
 */

INLINE void screen_block(cursor at, int count) {
    const ck_tile *tile = at.tile;
    int64_t d = tile->d;
    const float *center[BLOCK];
    float term[BLOCK];
    UNROLL for (int j = 0; j < count; j++) {
        center[j] = at.centers->values + at.ids[at.first + j] * d;
        term[j] = at.centers->terms[at.ids[at.first + j]].term;
    }
    for (int r = 0; r < tile->count; r += STRIP) {
        floats scores[STRIP_VECTORS][BLOCK], x[STRIP_VECTORS];
        const float *values = tile->values + r;
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) x[v] = row_term(at, r + v * LANES);
        UNROLL for (int j = 0; j < count; j++)
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                scores[v][j] = v_add(x[v], v_splat(term[j]));
        int64_t t = 0;
        do {
            int64_t stop = t + SEGMENT < d ? t + SEGMENT : d;
            if (at.pace) fetch_ahead(at, r, t, stop);
            do {
                UNROLL for (int v = 0; v < STRIP_VECTORS; v++) x[v] = v_load(values + v * LANES);
                UNROLL for (int j = 0; j < count; j++) {
                    floats c = v_splat(center[j][t]);
                    UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                        scores[v][j] = v_fma(x[v], c, scores[v][j]);
                }
                values += CK_TILE;
            } while (++t < stop);
        } while (t < d);
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) emit(at, r + v * LANES, scores[v], count);
    }
}

KERNEL void screen(ck_tile *tile, const ck_centers *centers, const int32_t *ids, int count,
                   ck_sieve *sieve) {
    FOR_EACH_BLOCK(screen_block);
}

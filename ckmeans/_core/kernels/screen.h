/* The float32 screen, and what is read from the scores of either screen.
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

INLINE void reset_ranks(ck_tile *tile, int32_t first) {
    for (int r = 0; r < CK_TILE; r += LANES) {
        v_store(tile->best + r, v_splat(INFINITY));
        v_store(tile->second + r, v_splat(INFINITY));
        v_store(tile->leader + r, v_splat_id(first));
    }
}

/* Store one vector of rows' scores against `count` centres, and rank them. Scores below
 * zero all mean "no bound", so their order does not matter. */
INLINE void rank(ck_tile *tile, int r, float *out, const floats *scores, const int32_t *ids,
                 int count) {
    floats best = v_load(tile->best + r), second = v_load(tile->second + r);
    floats leader = v_load(tile->leader + r);
    UNROLL for (int j = 0; j < count; j++) {
        v_store(out + j * CK_TILE + r, scores[j]);
        leader = v_select(v_before(scores[j], best), v_splat_id(ids[j]), leader);
        second = v_min(second, v_max(best, scores[j]));
        best = v_min(best, scores[j]);
    }
    v_store(tile->best + r, best);
    v_store(tile->second + r, second);
    v_store(tile->leader + r, leader);
}

INLINE void screen_block(ck_tile *tile, const ck_centers *centers, const int32_t *ids,
                         float *out, int count) {
    int64_t d = tile->d;
    const float *center[BLOCK];
    float term[BLOCK];
    UNROLL for (int j = 0; j < count; j++) {
        center[j] = centers->values + ids[j] * d;
        term[j] = centers->terms[ids[j]].term;
    }
    for (int r = 0; r < tile->count; r += STRIP) {
        floats scores[STRIP_VECTORS][BLOCK], x[STRIP_VECTORS];
        const float *values = tile->values + r;
        UNROLL for (int j = 0; j < count; j++)
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                scores[v][j] = v_add(v_load(tile->term + r + v * LANES), v_splat(term[j]));
        int64_t t = 0;
        do {
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++) x[v] = v_load(values + v * LANES);
            UNROLL for (int j = 0; j < count; j++) {
                floats c = v_splat(center[j][t]);
                UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                    scores[v][j] = v_fma(x[v], c, scores[v][j]);
            }
            values += CK_TILE;
        } while (++t < d);
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
            rank(tile, r + v * LANES, out, scores[v], ids, count);
    }
}

/* Cover the centres with blocks whose sizes the compiler knows. Eight go as 4 + 4, since a
 * block of two has too few sums to hide the latency of the multiplier. */
#define FOR_EACH_BLOCK(block)                                                                  \
    reset_ranks(tile, ids[0]);                                                                 \
    for (int j = 0, size; j < count; j += size) {                                              \
        int left = count - j;                                                                  \
        float *out = tile->scores + j * CK_TILE;                                               \
        if (left >= BLOCK && left != 8) block(tile, centers, ids + j, out, size = BLOCK);      \
        else if (left >= 4) block(tile, centers, ids + j, out, size = 4);                      \
        else if (left >= 2) block(tile, centers, ids + j, out, size = 2);                      \
        else block(tile, centers, ids + j, out, size = 1);                                     \
    }

KERNEL void screen(ck_tile *tile, const ck_centers *centers, const int32_t *ids, int count) {
    FOR_EACH_BLOCK(screen_block)
}

/* |c|^2 <= 2 |x|^2 + 2 D turns the upper bound above into one that needs no centre:
 * D < (score + 6 gamma |x|^2 + 4 tiny) / (1 - 4 gamma). */
KERNEL uint64_t conclude(const ck_tile *tile, const ck_frame *frame, float *upper, float *lower) {
    floats zero = v_splat(0), slack = v_splat(6 * frame->gamma), tiny = v_splat(4 * frame->tiny);
    floats stretch = v_splat(CK_UP * CK_UP / (1 - 4 * frame->gamma));
    uint64_t proven = 0;
    for (int r = 0; r < tile->count; r += LANES) {
        floats norm = v_load(tile->norm + r), best = v_max(v_load(tile->best + r), zero);
        floats square = v_mul(v_add(best, v_fma(norm, slack, tiny)), stretch);
        floats above = v_sqrt(v_max(square, zero));
        floats below = v_mul(v_sqrt(v_max(v_load(tile->second + r), zero)), v_splat(CK_DOWN));
        v_store(upper + r, above);
        v_store(lower + r, below);
        /* A far row's square is negative, and a far leader's is too large. */
        uint64_t near = v_bits(v_less(zero, square)) & v_bits(v_less(square, v_splat(CK_FAR_ROW)));
        proven |= (near & v_bits(v_less(above, below))) << r;
    }
    return ~proven & ck_first_rows(tile->count);
}

KERNEL void mark(const ck_tile *tile, int count, uint64_t rows, const float *limit,
                 uint64_t *restrict marks, float *rest) {
    const float *scores = tile->scores;
    memset(marks, 0, count * sizeof *marks);
    for (int r = 0; r < tile->count; r += STRIP) {
        uint64_t wanted = rows & ck_first_rows(STRIP) << r;
        if (!wanted) continue;
        floats limits[STRIP_VECTORS], least[STRIP_VECTORS], none = v_splat(INFINITY);
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
            limits[v] = v_load(limit + r + v * LANES), least[v] = none;
        for (int j = 0; j < count; j++) {
            uint64_t bits = 0;
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
                floats score = v_load(scores + j * CK_TILE + r + v * LANES);
                flags below = v_less(score, limits[v]);
                least[v] = v_min(least[v], v_select(below, none, score));
                bits |= v_bits(below) << v * LANES;
            }
            marks[j] |= bits << r & wanted;
        }
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) v_store(rest + r + v * LANES, least[v]);
    }
}

/* The int16 screen: nearly as tight as float32, so that it too can prove a label.
 *
 * Rows and centres are rounded to whole multiples of their length / SHORT_LENGTH, which
 * moves them by at most rho = sqrt(d) / (2 SHORT_LENGTH) of that length. So 2 x.c is off by
 * at most 2 (2 rho + rho^2) |x| |c| <= (2 + rho) rho N, and the bounds of screen.h hold with
 * that added to gamma. The dot products are exact, as they stay below 2^31.
 *
 * The layer gives `ints`, and s_dot(sum, center, row) to add the products of pairs to them.
 */
#define SHORT_LENGTH 32000

static TARGET_BYTES void shorten(const ck_tile *tile, ck_tile *out) {
    int64_t d = tile->d;
    /* 2.1 covers rho <= 0.05 and the rounding of this and the next few operations. */
    float excess = 2.1f * sqrtf(d) / (2 * SHORT_LENGTH);
    floats zero = v_splat(0);
    pad_features(tile);
    out->d = d, out->count = tile->count, out->ahead = tile->ahead;
    out->gamma = tile->gamma + excess, out->tiny = tile->tiny;
    for (int r = 0; r < whole_strips(tile->count); r += LANES) {
        floats norm = v_max(v_load(tile->norm + r), zero);
        /* The constant is for squares that underflow. */
        floats length = v_sqrt(v_add(norm, v_splat(d * 0x1p-120f)));
        floats step = v_mul(length, v_splat(1.0f / SHORT_LENGTH));
        floats inverse = v_div(v_splat(1), step);
        for (int64_t t = 0; t < d; t += 2) {
            floats x = v_load(tile->values + t * CK_TILE + r);
            floats y = v_load(tile->values + (t + 1) * CK_TILE + r);
            words pair = s_pair(w_round(v_mul(x, inverse)), w_round(v_mul(y, inverse)));
            w_store(out->words + t / 2 * CK_TILE + r, pair);
        }
        v_store(out->step + r, step);
        v_store(out->norm + r, v_load(tile->norm + r));
        v_store(out->term + r, v_fma(norm, v_splat(-excess), v_load(tile->term + r)));
    }
}

static ALWAYS_INLINE TARGET_BYTES void screen_shorts_block(cursor at, int count) {
    const ck_tile *tile = at.tile;
    int64_t n_words = (tile->d + 1) / 2;
    const int32_t *center[BLOCK];
    ck_terms terms[BLOCK];
    UNROLL for (int j = 0; j < count; j++) {
        center[j] = at.centers->words + at.ids[at.first + j] * n_words;
        terms[j] = at.centers->terms[at.ids[at.first + j]];
    }
    for (int r = 0; r < tile->count; r += STRIP) {
        ints sums[STRIP_VECTORS][BLOCK] = {0};
        const int32_t *row_words = tile->words + r;
        int64_t w = 0;
        do {
            int64_t stop = w + SEGMENT / 2 < n_words ? w + SEGMENT / 2 : n_words;
            if (at.pace) fetch_ahead(at, r, 2 * w, stop < n_words ? 2 * stop : tile->d);
            do {
                words x[STRIP_VECTORS];
                UNROLL for (int v = 0; v < STRIP_VECTORS; v++) x[v] = w_load(row_words + v * LANES);
                UNROLL for (int j = 0; j < count; j++) {
                    words c = w_splat(center[j][w]);
                    UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                        sums[v][j] = s_dot(sums[v][j], c, x[v]);
                }
                row_words += CK_TILE;
            } while (++w < stop);
        } while (w < n_words);
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
            int lane = r + v * LANES;
            floats scores[BLOCK], term = row_term(at, lane);
            UNROLL for (int j = 0; j < count; j++) {
                floats sum = v_add(term, v_splat(terms[j].term));
                floats steps = v_mul(v_load(tile->step + lane), v_splat(terms[j].step));
                scores[j] = v_fma(w_to_floats(CAST(words, sums[v][j])), steps, sum);
            }
            emit(at, lane, scores, count);
        }
    }
}

static TARGET_BYTES void screen_shorts(ck_tile *tile, const ck_centers *centers,
                                       const int32_t *ids, int count, ck_sieve *sieve) {
    FOR_EACH_BLOCK(screen_shorts_block);
}

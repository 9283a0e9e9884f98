/* The int8 screen.
 *
 * Write a row as x = x' + e and a centre as c = c' + f, where x' and c' are whole numbers
 * times a step of their own. Then x.c = x'.c' + x.f + e.c', and by Cauchy-Schwarz
 *
 *     x.c <= x'.c' + |x| |f| + |e| |c'| <= x'.c' + slack(x) slack(c),
 *     slack(x)^2 = rho (|x| + |e|)^2 + |e|^2 / rho.
 *
 * The last step, which saves the screen a product, holds for any rho > 0 and is tight where
 * |e| = rho |x|. The score of screen.h with this in place of x.c is again below the distance.
 * x'.c' is exact. The slack is rounded up by gamma, and |e| by a further 2^-18 |x| for the
 * roundings in the screen's last few operations.
 *
 * The layer gives `words` of four bytes, `dots` for sums of their products, and:
 *     w_start(bias)            start a sum
 *     w_dot(sum, center, row)  add the products of unsigned and signed bytes to a sum
 *     w_negate(sum)            the bias that cancels a sum
 *     w_finish(sum)            turn a sum into an int32, after at most RUN features
 *     w_bytes(q)               make words of four vectors of values, the first lowest
 * Centres are stored with BYTE_OFFSET added, and each sum starts at a bias that cancels it.
 */
#ifndef RUN /* 32-bit sums */
#define RUN 65536
#define HALF_RUN_LENGTH INFINITY
#endif

#define RUN_WORDS (RUN / 4)
#define w_load(p) as_words(v_load(p))
#define w_store(p, w) v_store(p, as_floats(w))

/* The least step that keeps LANES rows within BYTE_MAX and HALF_RUN_LENGTH. */
INLINE floats choose_step(const float *values, int64_t d) {
    floats zero = v_splat(0), largest = zero, longest = zero;
    for (int64_t start = 0; start < d; start += RUN) {
        floats squares[4] = {zero, zero, zero, zero};
        for (int64_t t = start; t < d && t < start + RUN; t += 4)
            UNROLL for (int i = 0; i < 4; i++) {
                floats x = v_load(values + (t + i) * CK_TILE);
                largest = v_max(largest, v_abs(x));
                squares[i] = v_fma(x, x, squares[i]);
            }
        longest = v_max(longest, v_add(squares[0], squares[1]));
        longest = v_max(longest, v_add(squares[2], squares[3]));
    }
    floats step = v_max(v_mul(largest, v_splat(1.0f / BYTE_MAX)),
                        v_mul(v_sqrt(longest), v_splat(1.0f / HALF_RUN_LENGTH)));
    return v_max(step, v_splat(0x1p-50f)); /* below that, squares underflow */
}

static TARGET_BYTES void quantize(ck_tile *tile) {
    int64_t d = tile->d;
    floats zero = v_splat(0);
    /* What Gaussian rows get under each of the two limits on the step. */
    float rho = fmaxf(0.75f / BYTE_MAX, 0.23f * sqrtf(d < RUN ? d : RUN) / HALF_RUN_LENGTH);
    pad_features(tile);
    for (int r = 0; r < whole_strips(tile->count); r += LANES) {
        const float *values = tile->values + r;
        int32_t *out = tile->words + r;
        floats step = choose_step(values, d), back = v_sub(zero, step);
        floats inverse = v_div(v_splat(1), step), errors[2] = {zero, zero};
        for (int64_t start = 0; start < d; start += RUN) {
            dots offsets = w_start(w_splat(0));
            for (int64_t t = start; t < d && t < start + RUN; t += 4, out += CK_TILE) {
                words q[4];
                UNROLL for (int i = 0; i < 4; i++) {
                    floats x = v_load(values + (t + i) * CK_TILE);
                    q[i] = w_round(v_mul(x, inverse));
                    floats error = v_fma(w_to_floats(q[i]), back, x);
                    errors[i % 2] = v_fma(error, error, errors[i % 2]);
                }
                words word = w_bytes(q);
                w_store(out, word);
                offsets = w_dot(offsets, w_splat(BYTE_OFFSET * 0x01010101), word);
            }
            w_store(tile->bias + start / RUN * CK_TILE + r, w_negate(offsets));
        }
        v_store(tile->step + r, step);
        floats length = v_sqrt(v_max(v_load(tile->norm + r), zero));
        floats error = v_fma(length, v_splat(0x1p-18f), v_sqrt(v_add(errors[0], errors[1])));
        length = v_add(length, error);
        floats square = v_fma(v_mul(length, length), v_splat(rho),
                              v_mul(v_mul(error, error), v_splat(1 / rho)));
        v_store(tile->slack + r, v_mul(v_sqrt(square), v_splat(1 + tile->gamma)));
    }
}

/* The dot products of a strip with `count` centres over the words [w, stop) of one run. */
static ALWAYS_INLINE TARGET_BYTES void dot_run(dots sums[STRIP_VECTORS][BLOCK],
                                               const ck_tile *tile, int r, int64_t w, int64_t stop,
                                               const int32_t *const *center, int count) {
    const int32_t *bias = tile->bias + w / RUN_WORDS * CK_TILE + r;
    const int32_t *row_words = tile->words + w * CK_TILE + r;
    UNROLL for (int j = 0; j < count; j++)
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
            sums[v][j] = w_start(w_load(bias + v * LANES));
    do {
        words x[STRIP_VECTORS];
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) x[v] = w_load(row_words + v * LANES);
        UNROLL for (int j = 0; j < count; j++) {
            words c = w_splat(center[j][w]);
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++) sums[v][j] = w_dot(sums[v][j], c, x[v]);
        }
        row_words += CK_TILE;
    } while (++w < stop);
}

static ALWAYS_INLINE TARGET_BYTES void screen_runs(cursor at, int count, int64_t last) {
    const ck_tile *tile = at.tile;
    int64_t n_words = (tile->d + 3) / 4;
    const int32_t *center[BLOCK];
    ck_terms terms[BLOCK];
    int32_t *totals = at.tile->totals; /* of all runs but the last */
    UNROLL for (int j = 0; j < count; j++) {
        center[j] = at.centers->words + at.ids[at.first + j] * n_words;
        terms[j] = at.centers->terms[at.ids[at.first + j]];
    }
    for (int r = 0; r < tile->count; r += STRIP) {
        dots sums[STRIP_VECTORS][BLOCK];
        for (int64_t w = 0; w < last; w += RUN_WORDS) {
            if (at.pace) fetch_ahead(at, r, 4 * w, 4 * w + RUN);
            dot_run(sums, tile, r, w, w + RUN_WORDS, center, count);
            UNROLL for (int j = 0; j < count; j++)
                UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
                    int32_t *total = totals + j * STRIP + v * LANES;
                    words run = w_finish(sums[v][j]);
                    w_store(total, w ? w_add(run, w_load(total)) : run);
                }
        }
        if (at.pace) fetch_ahead(at, r, 4 * last, tile->d);
        dot_run(sums, tile, r, last, n_words, center, count);
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) {
            int lane = r + v * LANES;
            floats scores[BLOCK], term = row_term(at, lane);
            UNROLL for (int j = 0; j < count; j++) {
                words dot = w_finish(sums[v][j]);
                if (last) dot = w_add(dot, w_load(totals + j * STRIP + v * LANES));
                floats score = v_add(term, v_splat(terms[j].term));
                score = v_fma(v_load(tile->slack + lane), v_splat(terms[j].slack), score);
                floats steps = v_mul(v_load(tile->step + lane), v_splat(terms[j].step));
                scores[j] = v_fma(w_to_floats(dot), steps, score);
            }
            emit(at, lane, scores, count);
        }
    }
}

/* Sifting short rows is mostly epilogue, so that case is compiled on its own. */
static ALWAYS_INLINE TARGET_BYTES void screen_bytes_block(cursor at, int count) {
    int64_t last = (at.tile->d - 1) / RUN * RUN_WORDS; /* the first word of the last run */
    if (count == BLOCK && last == 0 && at.sieve)
        screen_runs(at, count, 0);
    else
        screen_runs(at, count, last);
}

static TARGET_BYTES void screen_bytes(ck_tile *tile, const ck_centers *centers,
                                      const int32_t *ids, int count, ck_sieve *sieve) {
    FOR_EACH_BLOCK(screen_bytes_block);
}

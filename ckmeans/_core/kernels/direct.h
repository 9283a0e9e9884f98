/* The float32 screen for few centres and many features, where transposing the rows would cost more
 * than their products. Features lie in the lanes. The bound of screen.h holds, as it does not depend
 * on the order of a sum. */

enum { DIRECT_ROWS = 4, DIRECT_CENTERS = 3 };

/* Write a row in the frame, and return its squared norm. A far row is treated as in `pack`. */
INLINE float frame_row(float *out, row_view row, int64_t d, ck_frame frame, float far) {
    floats norms[2] = {v_splat(0), v_splat(0)};
    float lanes[LANES], norm = 0;
    int64_t t = 0;
    for (; t + 2 * LANES <= d; t += 2 * LANES)
        UNROLL for (int v = 0; v < 2; v++) {
            quad quads[LANES / 4];
            UNROLL for (int q = 0; q < LANES / 4; q++) {
                int64_t at = t + v * LANES + 4 * q;
                quads[q] = load_quad(row, at, frame.origin + at, frame.scale);
            }
            floats x = shift(v_join(quads), row, v_splat((float)row.factor),
                             v_load(frame.single_origin + t + v * LANES), &frame);
            v_store(out + t + v * LANES, x);
            norms[v] = v_fma(x, x, norms[v]);
        }
    v_store(lanes, v_add(norms[0], norms[1]));
    for (int i = 0; t && i < LANES; i++) norm += lanes[i];
    for (; t < d; t++) out[t] = frame_value(row, t, &frame), norm += out[t] * out[t];
    if (norm < far && (float)row.factor >= LEAST_FACTOR) return norm;
    memset(out, 0, d * sizeof *out);
    return FAR_NORM;
}

INLINE float term_for(float norm, ck_frame frame) { return norm * (1 - frame.gamma) - frame.tiny; }

KERNEL float pack_center(const double *center, int64_t d, const ck_frame *frame, float *out) {
    row_view row = {(const char *)center, 1, CK_DOUBLES, 0};
    float norm = frame_row(out, row, d, *frame, CK_FAR_CENTER);
    for (int64_t t = 0; t < d; t++) out[t] *= -2;
    return norm < 0 ? CK_FAR_SCORE : term_for(norm, *frame);
}

/* Score the rows from r on against `size` centres, while a row of `width` bytes per value is fetched
 * into the cache. What lies past a centre's end meets the zeros that pad the rows. */
INLINE void direct_block(const ck_tile *tile, int r, int64_t pitch, const ck_centers *centers,
                         const int32_t *ids, int size, const char *later, int width, float *out) {
    floats sums[DIRECT_CENTERS][DIRECT_ROWS], c[DIRECT_CENTERS];
    const float *center[DIRECT_CENTERS], *rows = tile->values;
    UNROLL for (int j = 0; j < size; j++) {
        center[j] = centers->values + ids[j] * tile->d;
        UNROLL for (int i = 0; i < DIRECT_ROWS; i++) sums[j][i] = v_splat(0);
    }
    int64_t t = 0;
    do {
        ck_prefetch(later + t * width);
        UNROLL for (int j = 0; j < size; j++) c[j] = v_load(center[j] + t);
        UNROLL for (int i = 0; i < DIRECT_ROWS; i++) {
            floats x = v_load(rows + i * pitch + t);
            UNROLL for (int j = 0; j < size; j++) sums[j][i] = v_fma(x, c[j], sums[j][i]);
        }
    } while ((t += LANES) < pitch);
    UNROLL for (int j = 0; j < size; j++) {
        float quads[LANES / 4][4], term = centers->terms[ids[j]].term;
        v_transpose(sums[j]);
        v_store(quads, v_add(v_add(sums[j][0], sums[j][1]), v_add(sums[j][2], sums[j][3])));
        UNROLL for (int q = 0; q < LANES / 4; q++)
            UNROLL for (int i = 0; i < 4; i++)
                quads[0][i] += q ? quads[q][i] : tile->term[r + i] + term;
        memcpy(out + j * CK_TILE + r, quads, sizeof quads[0]);
    }
}

INLINE void frame_rows(ck_tile *tile, const ck_batch *batch, int first, int64_t pitch,
                       const ck_frame *frame, int kind) {
    for (int i = 0, r = first; i < DIRECT_ROWS; i++, r++) {
        float *out = tile->values + i * pitch;
        tile->norm[r] = frame_row(out, view(batch, r, kind), batch->d, *frame, CK_FAR_ROW);
        tile->term[r] = term_for(tile->norm[r], *frame);
    }
}

KERNEL void score_directly(ck_tile *tile, ck_batch *batch, const ck_frame *frame,
                           const ck_centers *centers, const int32_t *ids, int count) {
    int64_t pitch = (batch->d + LANES - 1) / LANES * LANES;
    int width = 8 >> batch->type;
    describe_tile(tile, batch->d, batch->count, frame);
    pad_batch(batch, DIRECT_ROWS);
    for (int i = 1; i <= DIRECT_ROWS; i++) v_store(tile->values + i * pitch - LANES, v_splat(0));
    for (int j = 0; j < count; j++) /* Spare lanes are read too. */
        v_store(tile->scores + j * CK_TILE + (batch->count - 1) / LANES * LANES, v_splat(0));
    for (int r = 0; r < batch->count; r += DIRECT_ROWS) {
        BY_KIND(batch, frame_rows, tile, batch, r, pitch, frame);
        for (int j = 0, next = r + DIRECT_ROWS, size; j < count; j += size, next++) {
            int is_next = next < r + 2 * DIRECT_ROWS && next < batch->count;
            const char *later = batch->row[is_next ? next : r];
            float *out = tile->scores + j * CK_TILE;
#define BLOCK_OF(n) direct_block(tile, r, pitch, centers, ids + j, size = n, later, width, out)
            if (count - j >= DIRECT_CENTERS && count - j != 4) BLOCK_OF(DIRECT_CENTERS);
            else if (count - j >= 2) BLOCK_OF(2);
            else BLOCK_OF(1);
#undef BLOCK_OF
        }
    }
}

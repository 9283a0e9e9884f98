/* Packing: rows go into the frame and are transposed into a tile. */

/* Features t..t+3 of LANES rows, one feature per vector. */
INLINE void load_four(floats *out, const void *const *rows, int64_t t, const ck_frame *frame,
                      int single) {
    UNROLL for (int i = 0; i < 4; i++) {
        quad quads[LANES / 4];
        UNROLL for (int q = 0; q < LANES / 4; q++) {
            const void *row = rows[4 * q + i];
            quads[q] = single ? q_load((const float *)row + t)
                              : q_frame((const double *)row + t, frame->origin + t, frame->scale);
        }
        out[i] = v_join(quads);
    }
    v_transpose(out);
    if (!single) return;
    floats scale = v_splat((float)frame->scale);
    UNROLL for (int i = 0; i < 4; i++)
        out[i] = v_mul(v_sub(out[i], v_splat(frame->single_origin[t + i])), scale);
}

/* Pack the whole groups of four features of LANES rows, and return their squared norms. */
INLINE floats pack_fours(float *values, const void *const *rows, int64_t d,
                         const ck_frame *frame, int single) {
    floats x[4], norms[2] = {v_splat(0), v_splat(0)};
    for (int64_t t = 0; t + 4 <= d; t += 4) {
        load_four(x, rows, t, frame, single);
        UNROLL for (int i = 0; i < 4; i++) {
            v_store(values + (t + i) * CK_TILE, x[i]);
            norms[i % 2] = v_fma(x[i], x[i], norms[i % 2]);
        }
    }
    return v_add(norms[0], norms[1]);
}

INLINE void pack_rows(ck_tile *tile, ck_batch *batch, ck_frame frame, float far, int single) {
    int64_t d = batch->d, whole = d - d % 4;
    int padded = whole_strips(batch->count);
    float *values = tile->values;
    const void *const *rows = batch->row;
    tile->d = d, tile->count = batch->count;
    tile->gamma = frame.gamma, tile->tiny = frame.tiny;
    for (int r = batch->count; r < padded; r++) batch->row[r] = rows[0];

    for (int64_t t = whole; t < d; t++)
        for (int r = 0; r < padded; r++)
            values[t * CK_TILE + r] =
                single ? (((const float *)rows[r])[t] - frame.single_origin[t]) * (float)frame.scale
                       : (float)((((const double *)rows[r])[t] - frame.origin[t]) * frame.scale);

    for (int r = 0; r < padded; r += LANES) {
        floats norm = pack_fours(values + r, rows + r, d, &frame, single);
        for (int64_t t = whole; t < d; t++) {
            floats x = v_load(values + t * CK_TILE + r);
            norm = v_fma(x, x, norm);
        }
        flags near = v_less(norm, v_splat(far));
        if (v_bits(near) != (1u << LANES) - 1) {
            norm = v_select(near, norm, v_splat(-0x1p120f));
            for (float *x = values + r; x < values + d * CK_TILE; x += CK_TILE)
                v_store(x, v_select(near, v_load(x), v_splat(0)));
        }
        v_store(tile->norm + r, norm);
        v_store(tile->term + r, v_fma(norm, v_splat(1 - frame.gamma), v_splat(-frame.tiny)));
    }
}

KERNEL void pack(ck_tile *tile, ck_batch *batch, const ck_frame *frame, float far) {
    if (batch->single)
        pack_rows(tile, batch, *frame, far, 1);
    else
        pack_rows(tile, batch, *frame, far, 0);
}

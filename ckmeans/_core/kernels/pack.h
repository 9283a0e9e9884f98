/* Packing: rows go into the frame and are transposed into a tile. */

/* Features t..t+3 of LANES rows, one feature per vector. */
INLINE void load_four(floats *out, const ck_batch *batch, int r, int64_t t, const ck_frame *frame,
                      floats factors, int kind) {
    UNROLL for (int i = 0; i < 4; i++) {
        quad quads[LANES / 4];
        UNROLL for (int q = 0; q < LANES / 4; q++) {
            row_view row = view(batch, r + 4 * q + i, kind);
            quads[q] = kind & SINGLE ? q_load((const float *)row.values + t)
                                     : q_frame((const double *)row.values + t, row.factor,
                                               frame->origin + t, frame->scale);
        }
        out[i] = v_join(quads);
    }
    v_transpose(out);
    if (!(kind & SINGLE)) return;
    floats scale = v_splat((float)frame->scale);
    UNROLL for (int i = 0; i < 4; i++) {
        floats x = kind & SCALED ? v_mul(out[i], factors) : out[i];
        out[i] = v_mul(v_sub(x, v_splat(frame->single_origin[t + i])), scale);
    }
}

/* Pack the whole groups of four features of LANES rows, and return their squared norms. */
INLINE floats pack_fours(float *values, const ck_batch *batch, int r, const ck_frame *frame,
                         floats factors, int kind) {
    floats x[4], norms[2] = {v_splat(0), v_splat(0)};
    for (int64_t t = 0, d = batch->d; t + 4 <= d; t += 4) {
        load_four(x, batch, r, t, frame, factors, kind);
        UNROLL for (int i = 0; i < 4; i++) {
            v_store(values + (t + i) * CK_TILE + r, x[i]);
            norms[i % 2] = v_fma(x[i], x[i], norms[i % 2]);
        }
    }
    return v_add(norms[0], norms[1]);
}

INLINE void pack_rows(ck_tile *tile, ck_batch *batch, ck_frame frame, float far, int kind) {
    int64_t d = batch->d, whole = d - d % 4;
    int padded = whole_strips(batch->count);
    float *values = tile->values, factors[CK_TILE];
    tile->d = d, tile->count = batch->count;
    tile->gamma = frame.gamma, tile->tiny = frame.tiny;
    pad_batch(batch, STRIP);
    for (int r = 0; r < padded && kind & SCALED; r++) factors[r] = (float)batch->factor[r];

    for (int64_t t = whole; t < d; t++)
        for (int r = 0; r < padded; r++) {
            row_view row = view(batch, r, kind);
            if (kind & SINGLE) {
                float x = ((const float *)row.values)[t] * (kind & SCALED ? factors[r] : 1);
                values[t * CK_TILE + r] = (x - frame.single_origin[t]) * (float)frame.scale;
            } else {
                values[t * CK_TILE + r] = (float)((value_at(row, t) - frame.origin[t]) * frame.scale);
            }
        }

    for (int r = 0; r < padded; r += LANES) {
        floats factor = kind & SCALED ? v_load(factors + r) : v_splat(1);
        floats norm = pack_fours(values, batch, r, &frame, factor, kind);
        for (int64_t t = whole; t < d; t++) {
            floats x = v_load(values + t * CK_TILE + r);
            norm = v_fma(x, x, norm);
        }
        /* A blank row, whose factor is 0, counts as far. So does one whose factor is inexact. */
        if (kind & SCALED) norm = v_select(v_less(factor, v_splat(0x1p-125f)), v_splat(far), norm);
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
    BY_KIND(batch, pack_rows, tile, batch, *frame, far);
}

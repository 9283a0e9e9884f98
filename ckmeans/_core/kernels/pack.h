/* Packing: rows go into the frame and are transposed into a tile. */

#define FAR_NORM -0x1p120f
/* A blank row, whose factor is 0, counts as far. So does one whose factor is inexact in float32. */
#define LEAST_FACTOR 0x1p-125f

/* Float64 values enter the frame as they are loaded, and the others in `shift`. */
INLINE quad load_quad(row_view row, int64_t t, const double *origin, double scale) {
    if (row.type != CK_DOUBLES) return quad_at(row, t);
    return q_frame(address_of(row, t), row.factor, origin, scale);
}

INLINE floats shift(floats x, row_view row, floats factors, floats origin, const ck_frame *frame) {
    if (row.type == CK_DOUBLES) return x;
    return v_mul(v_sub(row.scaled ? v_mul(x, factors) : x, origin), v_splat((float)frame->scale));
}

INLINE float frame_value(row_view row, int64_t t, const ck_frame *frame) {
    if (row.type == CK_DOUBLES) return (float)((value_at(row, t) - frame->origin[t]) * frame->scale);
    return (single_at(row, t) * (float)row.factor - frame->single_origin[t]) * (float)frame->scale;
}

INLINE void describe_tile(ck_tile *tile, int64_t d, int count, const ck_frame *frame) {
    tile->d = d, tile->count = count;
    tile->gamma = frame->gamma, tile->tiny = frame->tiny;
}

/* Features t..t+3 of LANES rows, one feature per vector. */
INLINE void load_four(floats *out, const ck_batch *batch, int r, int64_t t, const ck_frame *frame,
                      floats factors, int kind) {
    UNROLL for (int i = 0; i < 4; i++) {
        quad quads[LANES / 4];
        UNROLL for (int q = 0; q < LANES / 4; q++)
            quads[q] = load_quad(view(batch, r + 4 * q + i, kind), t, frame->origin + t, frame->scale);
        out[i] = v_join(quads);
    }
    v_transpose(out);
    UNROLL for (int i = 0; i < 4; i++) {
        floats origin = v_splat(frame->single_origin[t + i]);
        out[i] = shift(out[i], view(batch, r, kind), factors, origin, frame);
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

/* Store the squared norms of the LANES rows from r on, and clear the far ones. */
INLINE void finish_rows(ck_tile *tile, int r, floats norm, float far) {
    flags near = v_less(norm, v_splat(far));
    if (v_bits(near) != (1u << LANES) - 1) {
        norm = v_select(near, norm, v_splat(FAR_NORM));
        for (float *x = tile->values + r; x < tile->values + tile->d * CK_TILE; x += CK_TILE)
            v_store(x, v_select(near, v_load(x), v_splat(0)));
    }
    v_store(tile->norm + r, norm);
    v_store(tile->term + r, v_fma(norm, v_splat(1 - tile->gamma), v_splat(-tile->tiny)));
}

INLINE void pack_rows(ck_tile *tile, ck_batch *batch, ck_frame frame, float far, int kind) {
    int64_t d = batch->d, whole = d - d % 4;
    int padded = whole_strips(batch->count);
    float *values = tile->values, factors[CK_TILE];
    describe_tile(tile, d, batch->count, &frame);
    pad_batch(batch, STRIP);
    for (int r = 0; r < padded && kind & SCALED; r++) factors[r] = (float)batch->factor[r];

    for (int64_t t = whole; t < d; t++)
        for (int r = 0; r < padded; r++)
            values[t * CK_TILE + r] = frame_value(view(batch, r, kind), t, &frame);

    for (int r = 0; r < padded; r += LANES) {
        floats factor = kind & SCALED ? v_load(factors + r) : v_splat(1);
        floats norm = pack_fours(values, batch, r, &frame, factor, kind);
        for (int64_t t = whole; t < d; t++) {
            floats x = v_load(values + t * CK_TILE + r);
            norm = v_fma(x, x, norm);
        }
        if (kind & SCALED) norm = v_select(v_less(factor, v_splat(LEAST_FACTOR)), v_splat(far), norm);
        finish_rows(tile, r, norm, far);
    }
}

KERNEL void pack(ck_tile *tile, ck_batch *batch, const ck_frame *frame, float far) {
    BY_KIND(batch, pack_rows, tile, batch, *frame, far);
}

INLINE void pack_columns_as(ck_tile *tile, const ck_batch *columns, int64_t first, ck_frame frame,
                            int kind) {
    int padded = whole_strips(tile->count);
    for (int c = 0; c < columns->count; c++) {
        row_view column = view(columns, c, kind & TYPE);
        double own = frame.origin[first + c], origin[4] = {own, own, own, own};
        floats single_origin = v_splat(frame.single_origin[first + c]);
        float *values = tile->values + (first + c) * CK_TILE, *norms = tile->norm;
        for (int r = 0; r < padded; r += LANES) {
            quad quads[LANES / 4];
            UNROLL for (int q = 0; q < LANES / 4; q++)
                quads[q] = load_quad(column, r + 4 * q, origin, frame.scale);
            floats x = shift(v_join(quads), column, v_splat(1), single_origin, &frame);
            v_store(values + r, x);
            v_store(norms + r, v_fma(x, x, v_load(norms + r)));
        }
    }
}

KERNEL void pack_columns(ck_tile *tile, const ck_batch *columns, int64_t first, int64_t d,
                         const ck_frame *frame) {
    describe_tile(tile, d, tile->count, frame);
    if (first == 0) memset(tile->norm, 0, sizeof tile->norm);
    BY_KIND(columns, pack_columns_as, tile, columns, first, *frame);
    for (int r = 0; first + columns->count == d && r < whole_strips(tile->count); r += LANES)
        finish_rows(tile, r, v_load(tile->norm + r), CK_FAR_ROW);
}

/* Eight columns by eight rows at a time, as four quads: two of columns for each two of rows. */
INLINE void interleave_as(const ck_batch *columns, float *out, int64_t pitch, int kind) {
    enum { QUADS = LANES / 4 };
    for (int64_t t = 0; t < columns->d; t += 8)
        UNROLL for (int first = 0; first < 4; first += QUADS) {
            floats x[4];
            UNROLL for (int i = 0; i < 4; i++) {
                quad quads[QUADS];
                UNROLL for (int q = first; q < first + QUADS; q++)
                    quads[q - first] = quad_at(view(columns, q % 2 * 4 + i, kind), t + q / 2 * 4);
                x[i] = v_join(quads);
            }
            v_transpose(x);
            UNROLL for (int i = 0; i < 4; i++)
                UNROLL for (int q = first; q < first + QUADS; q += 2)
                    memcpy(out + (t + q / 2 * 4 + i) * pitch + q % 2 * 4,
                           (const float *)&x[i] + 4 * (q - first), (QUADS > 1 ? 8 : 4) * sizeof *out);
        }
}

KERNEL void interleave(const ck_batch *columns, float *out, int64_t pitch) {
    if (columns->type == CK_SINGLES) interleave_as(columns, out, pitch, CK_SINGLES);
    else if (columns->type == CK_HALVES) interleave_as(columns, out, pitch, CK_HALVES);
    else interleave_as(columns, out, pitch, CK_BYTES);
}

/* A sparse row times a table that has one line per column. Entries go in groups, so that each
 * line is read in order and `out` is updated once for several of them. */
#define GROUP 8

INLINE void add_lines(const ck_entries *row, int64_t first, int size, double scale,
                      const float *table, int64_t pitch, int64_t width, float *out) {
    const float *line[GROUP];
    floats x[GROUP];
    UNROLL for (int i = 0; i < size; i++) {
        line[i] = table + row->column[first + i] * pitch;
        x[i] = v_splat((float)(row->value[first + i] * scale));
    }
    for (int64_t j = 0; j < width; j += LANES) {
        floats sum = v_mul(x[0], v_load(line[0] + j));
        UNROLL for (int i = 1; i < size; i++) sum = v_fma(x[i], v_load(line[i] + j), sum);
        v_store(out + j, v_add(v_load(out + j), sum));
    }
}

KERNEL void sparse_scores(const ck_entries *row, double scale, const float *table, int64_t pitch,
                          int64_t width, float *out) {
    int64_t i = 0, ahead = width < 128 ? width : 128;
    memset(out, 0, width * sizeof *out);
    for (; i + GROUP <= row->count; i += GROUP) {
        for (int64_t next = i + GROUP; next < i + 2 * GROUP && next < row->count; next++)
            for (int64_t j = 0; j < ahead; j += 16)
                ck_prefetch(table + row->column[next] * pitch + j);
        add_lines(row, i, GROUP, scale, table, pitch, width, out);
    }
    for (; i + 2 <= row->count; i += 2) add_lines(row, i, 2, scale, table, pitch, width, out);
    if (i < row->count) add_lines(row, i, 1, scale, table, pitch, width, out);
}

/* Each sum takes the entries one by one, on every instruction set. */
INLINE void add_long_lines(const ck_entries *row, int64_t first, int size, const double *table,
                           int64_t width, double *out) {
    const double *line[GROUP];
    doubles x[GROUP];
    UNROLL for (int i = 0; i < size; i++) {
        line[i] = table + row->column[first + i] * width;
        x[i] = d_splat(row->value[first + i]);
    }
    for (int64_t j = 0; j < width; j += DOUBLE_LANES) {
        doubles sum = d_load(out + j);
        UNROLL for (int i = 0; i < size; i++) sum = d_add(sum, d_mul(x[i], d_load(line[i] + j)));
        d_store(out + j, sum);
    }
}

KERNEL void sparse_products(const ck_entries *row, const double *table, int64_t width,
                            double *out) {
    int64_t i = 0;
    memset(out, 0, width * sizeof *out);
    for (; i + GROUP <= row->count; i += GROUP) add_long_lines(row, i, GROUP, table, width, out);
    for (; i < row->count; i++) add_long_lines(row, i, 1, table, width, out);
}

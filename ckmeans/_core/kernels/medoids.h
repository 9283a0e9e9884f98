/* What FasterPAM adds up for each candidate in a panel. Every lane does the same operations on
 * every instruction set. */

/* With a candidate added, a client gains whatever it is nearer than the client's medoid. If that
 * medoid is removed as well, the client moves out to the candidate or to its second medoid. */
KERNEL void tally_swaps(const double *distances, const ck_client *clients, int64_t count,
                        double *changes) {
    enum { VECTORS = CK_PANEL / DOUBLE_LANES };
    doubles shared[VECTORS], zero = d_splat(0);
    UNROLL for (int v = 0; v < VECTORS; v++) shared[v] = d_load(changes + v * DOUBLE_LANES);
    for (int64_t r = 0; r < count; r++, distances += CK_PANEL) {
        doubles weight = d_splat(clients[r].weight), first = d_splat(clients[r].first);
        doubles gap = d_splat(clients[r].second - clients[r].first);
        double *own = changes + (1 + (int64_t)clients[r].label) * CK_PANEL;
        UNROLL for (int v = 0; v < VECTORS; v++, own += DOUBLE_LANES) {
            doubles excess = d_sub(d_load(distances + v * DOUBLE_LANES), first);
            shared[v] = d_add(shared[v], d_mul(weight, d_min(excess, zero)));
            d_store(own, d_add(d_load(own), d_mul(weight, d_min(d_max(excess, zero), gap))));
        }
    }
    UNROLL for (int v = 0; v < VECTORS; v++) d_store(changes + v * DOUBLE_LANES, shared[v]);
}

KERNEL void least_lines(const double *lines, int64_t count, double *least, double *places) {
    enum { SIDE_BY_SIDE = 4 };
    for (int first = 0; first < CK_PANEL; first += SIDE_BY_SIDE * DOUBLE_LANES) {
        doubles low[SIDE_BY_SIDE], place[SIDE_BY_SIDE], number = d_splat(0);
#define EACH_COLUMN \
    UNROLL for (int v = 0, j = first; v < SIDE_BY_SIDE; v++, j += DOUBLE_LANES)
        EACH_COLUMN low[v] = d_load(lines + j), place[v] = number;
        for (int64_t r = 1; r < count; r++) {
            number = d_add(number, d_splat(1));
            EACH_COLUMN {
                doubles x = d_load(lines + r * CK_PANEL + j);
                place[v] = d_if_above(low[v], x, number, place[v]);
                low[v] = d_if_above(low[v], x, x, low[v]);
            }
        }
        EACH_COLUMN d_store(least + j, low[v]), d_store(places + j, place[v]);
    }
}

/* The bits are summed as numbers, which is exact in any order. */
KERNEL uint64_t mark_below(const double *line, double limit, const double *limits) {
    enum { EIGHT = 8 / DOUBLE_LANES };
    static const double bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    doubles low[EIGHT], high[EIGHT], zero = d_splat(0);
    UNROLL for (int v = 0; v < EIGHT; v++) low[v] = high[v] = zero;
    UNROLL for (int j = 0; j < CK_PANEL; j += DOUBLE_LANES) {
        int v = j % 8 / DOUBLE_LANES;
        doubles x = d_load(line + j), bit = d_mul(d_load(bits + j % 8), d_splat(1 << j / 8 * 8));
        low[v] = d_add(low[v], d_if_above(d_splat(limit), x, bit, zero));
        high[v] = d_add(high[v], d_if_above(d_load(limits + j), x, bit, zero));
    }
    return (uint64_t)(int64_t)d_tree(low) | (uint64_t)(int64_t)d_tree(high) << 32;
}

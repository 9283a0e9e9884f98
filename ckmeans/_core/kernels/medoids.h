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

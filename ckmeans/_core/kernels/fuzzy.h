/* Fuzzy c-means for a panel of rows, one in each lane.
 *
 * Let D be a row's squared distances, r = min D / D, p = r^(1 / (m - 1)) and S the sum of p. Then
 * p lies in [0, 1] and S in [1, k] for any m, and
 *     u = p / S,    u^m = p r S^-m,    the sum of u^m D = min D S^(1 - m).
 * A row on a centre has r = 1 there and r = 0 elsewhere.
 *
 * A large m would make every u^m underflow. An update needs only their ratios, so it takes
 * (k u)^m. S / k is at least the geometric mean of p, which keeps (k / S)^m moderate unless a row
 * is all but on a centre. Such a row outweighs all others just as well at the cap. */
#define LOG_CAP 400

#define CHAIN_AT(array) ((array) + first + v * DOUBLE_LANES)

/* Replace D by p, or by p r if `pulling`. */
INLINE void compare_to_least(double *line, int first, const doubles *least, double m, int pulling,
                             doubles *sum) {
    doubles r[CHAINS], p[CHAINS], normal = d_splat(0x1p-1022);
    EACH_CHAIN {
        doubles square = d_load(CHAIN_AT(line));
        p[v] = r[v] = d_if_above(square, least[v], d_div(least[v], square), d_splat(1));
    }
    if (m != 2) {
        take_logarithms(p);
        EACH_CHAIN p[v] = d_mul(p[v], d_splat(1 / (m - 1)));
        take_powers(p);
        EACH_CHAIN p[v] = d_if_above(r[v], normal, p[v], d_splat(0));
    }
    EACH_CHAIN sum[v] = d_add(sum[v], p[v]);
    EACH_CHAIN d_store(CHAIN_AT(line), pulling ? d_mul(p[v], r[v]) : p[v]);
}

KERNEL void fuzzify(double *squares, int64_t k, double m, const double *weights, double *nearest,
                    double *terms) {
    double *end = squares + k * CK_PANEL;
    for (int first = 0; first < CK_PANEL; first += CHAINS * DOUBLE_LANES) {
        doubles least[CHAINS], sum[CHAINS], x[CHAINS];
        EACH_CHAIN least[v] = d_load(CHAIN_AT(squares)), sum[v] = d_splat(0);
        for (double *line = squares; line < end; line += CK_PANEL)
            EACH_CHAIN least[v] = d_min(least[v], d_load(CHAIN_AT(line)));
        for (double *line = squares; line < end; line += CK_PANEL)
            compare_to_least(line, first, least, m, weights != NULL, sum);

        EACH_CHAIN x[v] = sum[v];
        take_logarithms(x);
        EACH_CHAIN x[v] = d_mul(x[v], d_splat(1 - m));
        take_powers(x);
        EACH_CHAIN d_store(CHAIN_AT(nearest), least[v]);
        EACH_CHAIN d_store(CHAIN_AT(terms), d_mul(least[v], x[v]));

        EACH_CHAIN x[v] = d_div(d_splat(weights ? (double)k : 1), sum[v]);
        if (weights) {
            take_logarithms(x);
            EACH_CHAIN x[v] = d_min(d_mul(x[v], d_splat(m)), d_splat(LOG_CAP));
            take_powers(x);
            EACH_CHAIN x[v] = d_mul(x[v], d_load(CHAIN_AT(weights)));
        }
        for (double *line = squares; line < end; line += CK_PANEL)
            EACH_CHAIN d_store(CHAIN_AT(line), d_mul(d_load(CHAIN_AT(line)), x[v]));
    }
}

/* Summing differences, not values, keeps a large offset from costing any digits. */
KERNEL void add_pulls(const double *centers, int64_t pitch, int64_t k, const double *panel,
                      int64_t d, const double *shares, double *sums) {
    enum { VECTORS = CK_PANEL / DOUBLE_LANES, EIGHT = 8 / DOUBLE_LANES };
    for (int64_t j = 0; j < k; j++, centers += pitch, sums += pitch, shares += CK_PANEL) {
        doubles share[VECTORS];
        UNROLL for (int v = 0; v < VECTORS; v++) share[v] = d_load(shares + v * DOUBLE_LANES);
        for (int64_t t = 0; t < d; t++) {
            doubles center = d_splat(centers[t]), across[EIGHT];
            UNROLL for (int v = 0; v < VECTORS; v++) {
                doubles x = d_sub(center, d_load(panel + t * CK_PANEL + v * DOUBLE_LANES));
                across[v % EIGHT] =
                    v < EIGHT ? d_mul(share[v], x) : d_mad(share[v], x, across[v % EIGHT]);
            }
            sums[t] -= d_tree(across);
        }
    }
}

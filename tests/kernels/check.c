/* Checks one instruction set's kernels against plain C, where Python cannot run them.
 *
 * Usage: check ISA. Prints the name of the kernels chosen, and "int8" if they have it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { MAX_D = 300, MAX_K = CK_TILE };

#define REQUIRE(condition) \
    if (!(condition)) printf("line %d, case %d: %s\n", __LINE__, test_case, #condition), exit(1)

static int test_case, n, d, k;
static ck_kernels kernels, portable;
static double rows[CK_TILE][MAX_D], stored_rows[CK_TILE][MAX_D];
static double centers[MAX_K * MAX_D], origin[MAX_D];
static float single_rows[CK_TILE][MAX_D], single_origin[MAX_D];
static uint16_t half_rows[CK_TILE][MAX_D];
static uint8_t byte_rows[CK_TILE][MAX_D];
static int32_t ids[MAX_K];
static ck_batch batch;
static ck_frame frame = {origin, single_origin, 0.125, 0, 0};

enum { FLOATS, SHORTS, BYTES, NARROW };
static float values[2][(MAX_D + 3) * CK_TILE], scores[MAX_K * CK_TILE];
static float center_values[MAX_K * MAX_D + CK_MAX_LANES], basis_values[MAX_D * MAX_D];
static int32_t words[MAX_D * CK_TILE], center_words[MAX_K * MAX_D], first_ids[MAX_D];
static int32_t bias[(MAX_D / CK_MIN_RUN + 1) * CK_TILE];
static ck_terms terms[MAX_K], no_terms[MAX_D];
static ck_tile full = {.values = values[0], .words = words, .bias = bias, .scores = scores};
static ck_tile other = {.values = values[1], .words = words, .scores = scores}, *tile;
static ck_centers packed = {center_values, center_words, terms};

static double uniform(void) {
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 11) * 0x1p-53;
}

/* Smooth values, ties, equal magnitudes or heavy tails, around an origin of 100. */
static double value(void) {
    double u = 2 * uniform() - 1;
    double kinds[] = {u, round(u), copysign(1, u), 1 / (u + copysign(0.01, u))};
    return 100 + 8 * kinds[test_case % 4];
}

static void make_case(void) {
    static const int widths[] = {1, 2, 3, 4, 7, 8, 13, 32, 127, 128, 129, 257, MAX_D};
    d = widths[test_case % 13], n = 1 + uniform() * CK_TILE, k = 1 + uniform() * MAX_K;
    int kind = test_case / 52;
    batch = (ck_batch){.d = d, .count = n, .type = kind % 4, .scaled = kind >= 4};
    frame.gamma = (4 * d + 16) * 0x1p-24, frame.tiny = d * 0x1p-90;
    for (int t = 0; t < d; t++) origin[t] = single_origin[t] = 100;
    for (int i = 0; i < k * d; i++) centers[i] = value();
    for (int j = 0; j < k; j++) ids[j] = k - 1 - j;
    for (int r = 0; r < n; r++) {
        for (int t = 0; t < d; t++) {
            double x = r == 0 ? centers[t] : value(), whole = fmin(fmax(round(x), 64), 127);
            rows[r][t] = batch.type == CK_DOUBLES ? x : batch.type == CK_SINGLES ? (float)x : whole;
            half_rows[r][t] = 0x5400 + 16 * (whole - 64), byte_rows[r][t] = whole;
            stored_rows[r][t] = rows[r][t] * (batch.scaled ? 1 << r % 5 : 1);
            single_rows[r][t] = stored_rows[r][t];
        }
        void *by_type[] = {stored_rows[r], single_rows[r], half_rows[r], byte_rows[r]};
        batch.row[r] = by_type[batch.type], batch.factor[r] = 1.0 / (1 << r % 5);
    }
}

static double distance(const double *x, const double *c) {
    double s[8] = {0};
    for (int t = 0; t < d - d % 8; t++) s[t % 8] += (x[t] - c[t]) * (x[t] - c[t]);
    double total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    for (int t = d - d % 8; t < d; t++) total += (x[t] - c[t]) * (x[t] - c[t]);
    return total;
}

static double framed(const double *x, const double *c) {
    return distance(x, c) * frame.scale * frame.scale;
}

/* The basis is the first half of the features, backwards. */
static void load(ck_batch *from, int form, float far) {
    int m = d / 2 + 1;
    kernels.pack(&full, from, &frame, far);
    tile = form == SHORTS || form == NARROW ? &other : &full;
    if (form == SHORTS) kernels.shorten(&full, tile);
    if (form == BYTES) kernels.quantize(tile);
    if (form != NARROW) return;
    for (int i = 0; i < m * d; i++) basis_values[i] = i % d == m - 1 - i / d;
    for (int i = 0; i < m; i++) first_ids[i] = i;
    kernels.project(&full, &(ck_centers){basis_values, NULL, no_terms}, first_ids, m, tile);
}

static void pack_centers(int form) {
    ck_batch all = {.d = d, .count = k};
    for (int j = 0; j < k; j++) all.row[j] = centers + j * d;
    load(&all, form, CK_FAR_CENTER);
    int n_words = form == BYTES ? (d + 3) / 4 : (d + 1) / 2;
    for (int j = 0; j < k; j++) {
        for (int t = 0; t < tile->d; t++)
            center_values[j * tile->d + t] = -2 * tile->values[t * CK_TILE + j];
        for (int w = 0; w < n_words; w++) center_words[j * n_words + w] = words[w * CK_TILE + j];
        terms[j] = (ck_terms){tile->term[j], -2 * tile->step[j], -2 * tile->slack[j]};
    }
    for (int i = 0; form == BYTES && i < 4 * k * n_words; i++)
        ((uint8_t *)center_words)[i] += kernels.byte_offset;
}

static double norms(int r, int j) {
    return framed(rows[r], origin) + framed(centers + ids[j] * d, origin);
}

/* Scores lie below the distances, by at most `slack` of the squared norms, and are ranked. */
static void check_scores(double slack) {
    for (int r = 0; r < n; r++) {
        float best = INFINITY, second = INFINITY;
        for (int j = 0; j < k; j++) {
            double score = scores[j * CK_TILE + r], truth = framed(rows[r], centers + ids[j] * d);
            REQUIRE(score < truth);
            REQUIRE(truth < score + slack * norms(r, j) + 4 * frame.tiny);
            score = fmax(score, 0);
            second = fmin(second, fmax(best, score)), best = fmin(best, score);
        }
        REQUIRE(fmax(tile->best[r], 0) == best && fmax(tile->second[r], 0) == second);
        REQUIRE(fmax(scores[(k - 1 - tile->leader[r]) * CK_TILE + r], 0) == best);
    }
}

static void check_conclusion(void) {
    float upper[CK_TILE], lower[CK_TILE];
    uint64_t unsure = kernels.conclude(tile, upper, lower);
    REQUIRE(n == CK_TILE || unsure >> n == 0);
    for (int r = 0; r < n; r++) {
        REQUIRE((unsure >> r & 1) == !(upper[r] < lower[r]));
        for (int j = 0; j < k; j++) {
            double truth = sqrt(framed(rows[r], centers + j * d));
            REQUIRE(j == tile->leader[r] ? truth < upper[r] : truth >= lower[r]);
        }
        REQUIRE(k == 1 || lower[r] * lower[r] >= 0.999 * tile->second[r]);
    }
}

/* With no screen, sift the stored scores. Either way, the marks agree with those scores. */
static void check_sieve(ck_screen *screen) {
    uint64_t marks[MAX_K];
    ck_sieve sieve = {.marks = marks};
    for (int r = 0; r < n; r++) {
        sieve.limit[r] = (framed(rows[r], centers + r % k * d) + frame.tiny) * CK_UP;
        sieve.rows |= (uint64_t)(uniform() < (test_case % 5 ? 0.8 : 0.05)) << r;
    }
    screen ? screen(tile, &packed, ids, k, &sieve) : kernels.sift(tile, k, &sieve);
    for (int j = 0; j < k; j++) REQUIRE(!(marks[j] & ~sieve.rows));
    for (int r = 0; r < n; r++) {
        double least = INFINITY;
        if (!(sieve.rows >> r & 1)) continue;
        for (int j = 0; j < k; j++) {
            double truth = framed(rows[r], centers + ids[j] * d), score = scores[j * CK_TILE + r];
            double rounding = 4 * tile->gamma * (norms(r, j) + sieve.limit[r]);
            if (marks[j] >> r & 1) {
                REQUIRE(score < sieve.limit[r] + rounding);
            } else {
                REQUIRE(truth >= sieve.limit[r] && truth >= sieve.rest[r]);
                least = fmin(least, score - rounding);
            }
        }
        REQUIRE(sieve.rest[r] >= least);
    }
}

static void check_form(int form, ck_screen *screen) {
    if (!screen) return;
    pack_centers(form);
    load(&batch, form, CK_FAR_ROW);
    screen(tile, &packed, ids, k, NULL);
    /* An int8 value may be off by 1/44 of the largest. A projection may lose all of x.c. */
    double slack[] = {2 * tile->gamma, 2 * tile->gamma, test_case % 4 == 3 ? 0.3 : 0.12, 2.1};
    check_scores(slack[form]);
    if (form <= SHORTS) check_conclusion();
    check_sieve(NULL);
    check_sieve(screen);
}

static void score_directly(void) {
    for (int j = 0; j < k; j++)
        terms[j].term = kernels.pack_center(centers + j * d, d, &frame, center_values + j * d);
    kernels.score_directly(tile = &full, &batch, &frame, &packed, ids, k);
    kernels.rank(tile, ids, k);
}

static void check_direct(void) {
    score_directly();
    check_scores(2 * frame.gamma);
    check_conclusion();
    check_sieve(NULL);
}

static void require_far(int r) {
    float upper[CK_TILE], lower[CK_TILE];
    REQUIRE(kernels.conclude(tile, upper, lower) >> r & 1);
    for (int j = 0; j < k; j++) REQUIRE(scores[j * CK_TILE + r] < 0);
}

static void check_a_far_row(void) {
    if (batch.type == CK_BYTES) return;
    half_rows[n - 1][0] = 0x7C00; /* infinity */
    single_rows[n - 1][d - 1] = stored_rows[n - 1][d - 1] = test_case % 2 ? NAN : 1e30;
    pack_centers(FLOATS);
    load(&batch, FLOATS, CK_FAR_ROW);
    kernels.screen(tile, &packed, ids, k, NULL);
    require_far(n - 1);
    score_directly();
    require_far(n - 1);
}

static void check_loosen(void) {
    ck_drift each[MAX_K];
    float upper[CK_TILE] = {0}, lower[CK_TILE] = {0}, before[CK_TILE];
    double above[CK_TILE], below[CK_TILE];
    int32_t labels[CK_TILE];
    for (int j = 0; j < k; j++)
        each[j] = (ck_drift){uniform(), uniform(), 9 * uniform(), uniform()};
    for (int r = 0; r < n; r++) {
        ck_drift drift = each[labels[r] = uniform() * k];
        double old = lower[r] = 4 * uniform();
        above[r] = (upper[r] = uniform()) + (double)drift.own;
        below[r] = fmin(old - drift.near, fmax(old - 1, drift.reach - above[r]));
        below[r] = fmax(fmax(below[r], drift.clearance - above[r]), 0);
    }
    uint64_t pending = kernels.loosen(&(ck_drifts){each, 1}, labels, n, upper, lower, before);
    for (int r = 0; r < n; r++) {
        REQUIRE(above[r] < upper[r] && upper[r] < above[r] + 1e-5);
        REQUIRE(lower[r] <= below[r] && fmax(lower[r], 0) > below[r] - 1e-5);
        REQUIRE((pending >> r & 1) == !(upper[r] < lower[r]));
    }
}

/* Group g holds the centres ids[g * size] on. A fresh bound is as tight as a score. */
static double nearest_other(int r, int label, int g, int size, double slack) {
    double least = INFINITY;
    for (int j = g * size; j < (g + 1) * size && j < k; j++) {
        double error = slack * (2 * frame.gamma * norms(r, j) + 4 * frame.tiny);
        if (ids[j] != label) least = fmin(least, framed(rows[r], centers + ids[j] * d) - error);
    }
    return sqrt(fmax(least, 0));
}

static void require_fresh(const ck_groups *groups, const ck_visit *visit, int r, int g) {
    int size = groups->span * CK_BUNCH;
    double bound = groups->bounds[visit->row[r] * groups->width + g] - (double)groups->travel[g];
    REQUIRE(bound < nearest_other(r, visit->label[r], g, size, 0));
    REQUIRE(bound > 0.999 * fmin(nearest_other(r, visit->label[r], g, size, 1), 1e9) - 1e-4);
}

static void pack_bunches(float *bunches) {
    memset(bunches, 0, MAX_K / CK_BUNCH * ck_bunch_floats(d) * sizeof *bunches);
    for (int j = 0; j < MAX_K; j++) {
        float *column = bunches + j / CK_BUNCH * ck_bunch_floats(d) + j % CK_BUNCH;
        column[CK_BUNCH] = j < k ? terms[ids[j]].term : CK_FAR_SCORE;
        if (j >= k) continue;
        memcpy(column, ids + j, sizeof *ids);
        for (int t = 0; t < d; t++) column[(2 + t) * CK_BUNCH] = center_values[ids[j] * d + t];
    }
}

static void check_groups(void) {
    static float bounds[CK_TILE * 8], bunches[MAX_K / CK_BUNCH * ck_bunch_floats(MAX_D)];
    ck_groups groups = {4 + test_case % 2 * 4, 1 + test_case % 3 / 2, {0}, bounds, bunches};
    int32_t labels[CK_TILE], places[CK_TILE];
    int64_t listed[CK_TILE];
    ck_visit visit = {.row = listed, .label = labels, .count = n};
    int size = groups.span * CK_BUNCH, pairs = 0;
    pack_centers(FLOATS);
    pack_bunches(bunches);
    load(&batch, FLOATS, CK_FAR_ROW);
    kernels.screen(tile, &packed, ids, k, NULL);
    for (int r = 0; r < n; r++) {
        labels[r] = r % 3 ? tile->leader[r] : (int)(uniform() * k);
        listed[r] = n - 1 - r, places[r] = k - 1 - labels[r];
    }
    for (int g = 0; g < groups.width; g++) groups.travel[g] = uniform();
    kernels.note_groups(tile, &groups, k, listed, places);
    for (int i = 0; i < n * groups.width; i++) require_fresh(&groups, &visit, i % n, i / n);

    for (int g = 0; g * size < k; g++) groups.travel[g] += uniform() * uniform() * sqrt(d);
    kernels.bound_own(tile, &packed, labels, visit.upper);
    int marked = kernels.mark_groups(tile, &groups, &visit);
    for (int r = 0; r < n; r++) {
        double own = framed(rows[r], centers + labels[r] * d), square = pow(visit.upper[r], 2);
        double slack = 16 * frame.gamma * norms(r, places[r]) + 1e-9;
        REQUIRE(own < square && square < 1.001 * own + slack);
        for (int g = 0; g < groups.width; g++) {
            float bound = bounds[listed[r] * groups.width + g] - groups.travel[g];
            REQUIRE((visit.marks[g] >> r & 1) == (bound < visit.upper[r]));
            pairs += bound < visit.upper[r];
        }
    }
    REQUIRE(marked == pairs);

    uint64_t unsure = kernels.screen_groups(tile, &groups, &visit);
    REQUIRE(n == CK_TILE || unsure >> n == 0);
    for (int r = 0; r < n; r++) {
        double least = 1e9;
        REQUIRE((unsure >> r & 1) == !(visit.upper[r] < visit.lower[r]));
        for (int g = 0; g < groups.width; g++) {
            if (visit.marks[g] >> r & 1) require_fresh(&groups, &visit, r, g);
            REQUIRE(visit.lower[r] <= nearest_other(r, labels[r], g, size, 0));
            if (r) least = fmin(least, bounds[listed[r] * groups.width + g] - groups.travel[g]);
        }
        REQUIRE(!r || visit.lower[r] > 0.999 * least - 1e-4); /* Row 0 also makes up the fours. */
    }
}

static void average(const ck_kernels *with, const double *weights, int unit, double *out) {
    double sums[2 * CK_SUM_PARTS * (MAX_D + 1)] = {0};
    int32_t halves[CK_TILE];
    for (int r = 0; r < n; r++) halves[r] = r % 2;
    with->accumulate(&batch, weights, unit, halves, sums);
    with->merge(sums, sums + CK_SUM_PARTS * (d + 1), d + 1);
    with->mean(sums, d, out);
}

static void check_interleave(void) {
    float out[MAX_D][9];
    ck_batch columns = batch;
    if (batch.type == CK_DOUBLES || batch.scaled) return;
    for (int c = 0; c < 8; c++) columns.row[c] = batch.row[c % n];
    columns.count = 8, columns.d = d - d % 8;
    kernels.interleave(&columns, out[0], 9);
    for (int i = 0; i < 8 * columns.d; i++) REQUIRE(out[i / 8][i % 8] == rows[i % 8 % n][i / 8]);
}

static void check_columns(void) {
    static double doubles[8][CK_TILE];
    static float singles[8][CK_TILE];
    static uint16_t halves[8][CK_TILE];
    static uint8_t bytes[8][CK_TILE];
    if (batch.scaled) return;
    pack_centers(FLOATS);
    full.count = n;
    for (int first = 0; first < d; first += 8) {
        ck_batch columns = {.count = d - first < 8 ? d - first : 8, .type = batch.type};
        for (int c = 0; c < columns.count; c++) {
            void *by_type[] = {doubles[c], singles[c], halves[c], bytes[c]};
            columns.row[c] = by_type[batch.type];
            for (int r = 0, t = first + c; r < n; r++) {
                doubles[c][r] = stored_rows[r][t], singles[c][r] = single_rows[r][t];
                halves[c][r] = half_rows[r][t], bytes[c][r] = byte_rows[r][t];
            }
        }
        kernels.pack_columns(&full, &columns, first, d, &frame);
    }
    kernels.screen(tile, &packed, ids, k, NULL);
    check_scores(2 * frame.gamma);
}

static void check_float64(void) {
    double out[CK_TILE], weights[CK_TILE], mean[MAX_D], expected[MAX_D];
    int32_t labels[CK_TILE];
    int unit = test_case % 5 < 2;
    for (int r = 0; r < n; r++) labels[r] = uniform() * k, weights[r] = unit ? 1 : uniform();
    kernels.distances(&batch, centers, d, labels, out);
    for (int r = 0; r < n; r++) REQUIRE(out[r] == distance(rows[r], centers + labels[r] * d));

    double panel[MAX_D * CK_MAX_LANES], found[CK_TILE * CK_MAX_LANES];
    int lanes = kernels.lanes;
    for (int i = 0; i < d * lanes; i++) panel[i] = centers[i % lanes % k * d + i / lanes];
    kernels.panel_distances(&batch, panel, found);
    for (int i = 0; i < n * lanes; i++) {
        double square = distance(rows[i / lanes], centers + i % lanes % k * d);
        REQUIRE(found[i] == (batch.scaled ? square : sqrt(square)));
    }

    average(&kernels, weights, unit, mean);
    average(&portable, weights, unit, expected);
    REQUIRE(!memcmp(mean, expected, d * sizeof *mean));
    for (int t = 0; t < d; t++) {
        double sum = 0, weight = 0;
        for (int r = 0; r < n; r++) sum += weights[r] * rows[r][t], weight += weights[r];
        REQUIRE(fabs(mean[t] - sum / weight) < 1e-10);
    }
}

/* Each float64 result of the kernels for pairs of rows and for sparse rows, one after another. */
enum { PAIRS = (CK_TILE + CK_PANEL_ROWS) * CK_PANEL };
typedef struct {
    double by_strips[PAIRS];
    double pairs[PAIRS], across[CK_TILE], down[CK_PANEL], products[CK_PANEL], norm[3];
    uint8_t unsure[CK_TILE + 8];
} products;

static void multiply(const ck_kernels *with, const double *panel, ck_entries *entries,
                     products *out) {
    static double x[(CK_TILE + CK_PANEL_ROWS) * MAX_D], norms[CK_TILE + CK_PANEL_ROWS];
    memset(out, 0, sizeof *out);
    for (int r = 0; r < n; r++) {
        for (int t = 0; t < d; t++) x[r * d + t] = rows[r][t] - origin[t];
        norms[r] = distance(rows[r], origin);
    }
    with->pairwise(x, norms, n, panel, d, 0x1p-16, 0, out->pairs, out->unsure);
    with->strip_products(x, n, panel, d, out->by_strips);
    with->add_panel(out->pairs, n, out->across, out->down);
    with->sparse_products(entries, panel, CK_PANEL, out->products);
    with->long_norm(centers, d, out->norm);
}

static void check_products(void) {
    static double panel[(MAX_D + 1) * CK_PANEL];
    static float table[MAX_D * CK_PANEL], sparse_scores[CK_PANEL];
    static int32_t columns[MAX_D];
    static products found, expected;
    for (int j = 0; j < CK_PANEL; j++) {
        for (int t = 0; t < d; t++)
            table[t * CK_PANEL + j] = panel[t * CK_PANEL + j] = 2 * (100 - centers[j % k * d + t]);
        panel[d * CK_PANEL + j] = distance(centers + j % k * d, origin);
    }
    ck_entries entries = {columns, rows[0], (d + 1) / 2};
    for (int i = 0; i < entries.count; i++) columns[i] = d - 1 - 2 * i;
    multiply(&kernels, panel, &entries, &found);
    multiply(&portable, panel, &entries, &expected);
    REQUIRE(!memcmp(&found, &expected, sizeof found));
    kernels.sparse_scores(&entries, 0.5, table, CK_PANEL, CK_PANEL, sparse_scores);
    for (int j = 0; j < CK_PANEL; j++) {
        double product = 0, size = 0, square = distance(rows[n - 1], centers + j % k * d);
        for (int i = 0; i < entries.count; i++) {
            product += rows[0][i] * panel[columns[i] * CK_PANEL + j];
            size += fabs(rows[0][i] * panel[columns[i] * CK_PANEL + j]);
        }
        REQUIRE(found.products[j] == product);
        double by_strips = 0;
        for (int t = 0; t < d; t++)
            by_strips = fma(rows[n - 1][t] - origin[t],
                            panel[(j / CK_STRIP * d + t) * CK_STRIP + j % CK_STRIP], by_strips);
        REQUIRE(found.by_strips[(n - 1) * CK_PANEL + j] == by_strips);
        REQUIRE(fabs(2 * sparse_scores[j] - product) <= (entries.count + 2) * 0x1p-24 * size);
        REQUIRE(fabs(found.pairs[(n - 1) * CK_PANEL + j] - square) < 1e-6);
    }
}

/* The rows as the columns of a d x CK_PANEL panel. */
static const double *panel_of_rows(void) {
    static double panel[MAX_D * CK_PANEL];
    for (int i = 0; i < d * CK_PANEL; i++) panel[i] = rows[i % CK_PANEL % n][i / CK_PANEL];
    return panel;
}

static void check_medoids(void) {
    double out[CK_TILE], expected[CK_TILE], found[MAX_K * CK_PANEL] = {0};
    double changes[4 * CK_PANEL] = {0}, plain[4 * CK_PANEL] = {0};
    kernels.manhattan(&batch, centers, out);
    portable.manhattan(&batch, centers, expected);
    REQUIRE(!memcmp(out, expected, n * sizeof *out));
    kernels.add_differences(centers, d, k, panel_of_rows(), d, 1, found);
    ck_client clients[MAX_K];
    for (int j = 0; j < k; j++) {
        double first = 2 * uniform() * found[j * CK_PANEL + j % CK_PANEL];
        ck_client client = {uniform(), first, j % 5 ? 1.2 * first : INFINITY, j % 3, 0};
        clients[j] = client;
        for (int r = 0; r < CK_PANEL; r++) {
            double sum = 0;
            for (int t = 0; t < d; t++) sum += fabs(rows[r % n][t] - centers[j * d + t]);
            REQUIRE(found[j * CK_PANEL + r] == sum);
            REQUIRE(j || batch.scaled || fabs(out[r % n] - sum) <= 1e-13 * sum);
            plain[r] += client.weight * fmin(sum - first, 0);
            plain[(1 + client.label) * CK_PANEL + r] +=
                client.weight * fmax(fmin(sum, client.second) - first, 0);
        }
    }
    kernels.tally_swaps(found, clients, k, changes);
    for (int i = 0; i < 4 * CK_PANEL; i++) REQUIRE(changes[i] == plain[i]);

    double least[CK_PANEL], places[CK_PANEL];
    const double *last = found + (k - 1) * CK_PANEL;
    uint64_t marks = kernels.mark_below(found, found[5], last);
    kernels.least_lines(found, k, least, places);
    for (int r = 0; r < CK_PANEL; r++) {
        int best = 0;
        for (int j = 0; j < k; j++)
            if (found[j * CK_PANEL + r] < found[best * CK_PANEL + r]) best = j;
        REQUIRE(places[r] == best && least[r] == found[best * CK_PANEL + r]);
        REQUIRE((marks >> r & 1) == (found[r] < found[5]));
        REQUIRE((marks >> (CK_PANEL + r) & 1) == (found[r] < last[r]));
    }
}

static int is_near(double found, double truth) {
    return fabs(found - truth) <= 1e-11 * truth + 1e-290;
}

static void check_pulls(const double *pulls, const double *shares, int count) {
    for (int i = 0; i < k * d; i++) {
        double pull = 0, size = 0;
        for (int r = 0; r < count; r++) {
            double part = shares[i / d * CK_PANEL + r] * (rows[r % n][i % d] - centers[i]);
            pull += part, size += fabs(part);
        }
        REQUIRE(fabs(pulls[i] - pull) <= 1e-14 * size + 1e-290);
    }
}

/* In most cases row 0 lies on a centre. */
static void check_fuzzy(void) {
    static const double fuzzifiers[] = {2, 1.5, 1.01, 3.7, 30};
    static double squares[MAX_K * CK_PANEL], u[MAX_K * CK_PANEL], shares[MAX_K * CK_PANEL];
    static double pulls[MAX_K * MAX_D];
    double m = fuzzifiers[test_case % 5], weights[CK_PANEL], nearest[CK_PANEL], terms[CK_PANEL];
    const double *panel = panel_of_rows();
    memset(squares, 0, sizeof squares), memset(pulls, 0, sizeof pulls);
    kernels.add_differences(centers, d, k, panel, d, 0, squares);
    memcpy(u, squares, sizeof u), memcpy(shares, squares, sizeof u);
    for (int r = 0; r < CK_PANEL; r++) weights[r] = uniform();
    kernels.fuzzify(u, k, m, NULL, nearest, terms);
    kernels.fuzzify(shares, k, m, weights, nearest, terms);
    kernels.add_pulls(centers, d, k, panel, d, shares, pulls);
    for (int r = 0; r < CK_PANEL; r++) {
        double least = INFINITY, sum = 0, term = 0, p[MAX_K];
        for (int j = 0; j < k; j++) least = fmin(least, squares[j * CK_PANEL + r]);
        for (int j = 0; j < k; j++) {
            double square = squares[j * CK_PANEL + r];
            REQUIRE(is_near(square, distance(rows[r % n], centers + j * d)));
            sum += p[j] = square == least ? 1 : pow(least / square, 1 / (m - 1));
        }
        for (int j = 0; j < k; j++) {
            REQUIRE(is_near(u[j * CK_PANEL + r], p[j] / sum));
            REQUIRE(is_near(shares[j * CK_PANEL + r], weights[r] * pow(k * p[j] / sum, m)));
            term += pow(p[j] / sum, m) * squares[j * CK_PANEL + r];
        }
        REQUIRE(nearest[r] == least && is_near(terms[r], term));
    }
    check_pulls(pulls, shares, CK_PANEL);

    if (d < 16 || batch.scaled || batch.type > CK_SINGLES) return;
    ck_batch wide = batch;
    wide.count = n < CK_PANEL ? n : CK_PANEL;
    memset(u, 0, sizeof u), memset(pulls, 0, sizeof pulls);
    kernels.wide_squares(&wide, centers, k, u);
    for (int i = 0; i < k * CK_PANEL; i++)
        REQUIRE(i % CK_PANEL >= wide.count || is_near(u[i], squares[i]));
    kernels.wide_pulls(&wide, centers, k, shares, pulls);
    check_pulls(pulls, shares, wide.count);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && ck_choose_kernels(argv[1], &kernels));
    ck_choose_kernels("portable", &portable);
#ifdef EMULATED
    extern const ck_kernels EMULATED;
    kernels = EMULATED;
#endif
    for (test_case = 0; test_case < 6 * 4 * 13; test_case += test_case < 2 * 4 * 13 ? 1 : 3) {
        make_case();
        check_interleave();
        check_float64();
        if (test_case < 13) check_products();
        check_medoids();
        check_fuzzy();
        check_form(FLOATS, kernels.screen);
        check_form(SHORTS, kernels.screen_shorts);
        check_form(BYTES, kernels.screen_bytes);
        check_form(NARROW, kernels.screen);
        check_direct();
        check_columns();
        check_loosen();
        check_groups();
        check_a_far_row();
    }
    printf("%s%s\n", kernels.name, kernels.quantize ? " int8" : "");
}

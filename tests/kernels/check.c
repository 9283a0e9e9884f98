/* Checks one instruction set's kernels against plain C, where Python cannot run them.
 *
 * Usage: check ISA. Prints the name of the kernels chosen, and "int8" if they have it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { MAX_D = 300, MAX_K = CK_TILE, WORDS = MAX_D / 4 };

#define REQUIRE(condition) \
    if (!(condition)) printf("line %d, case %d: %s\n", __LINE__, test_case, #condition), exit(1)

static int test_case, n, d, k;
static ck_kernels kernels, portable;
static double rows[CK_TILE][MAX_D], centers[MAX_K * MAX_D], origin[MAX_D];
static float single_rows[CK_TILE][MAX_D], single_origin[MAX_D];
static int32_t ids[MAX_K];
static ck_batch batch;
static ck_frame frame = {origin, single_origin, 0.125, 0, 0};

static float tile_values[MAX_D * CK_TILE], scores[MAX_K * CK_TILE], center_values[MAX_K * MAX_D];
static int32_t words[WORDS * CK_TILE], bias[(MAX_D / CK_MIN_RUN + 1) * CK_TILE];
static uint8_t center_bytes[MAX_K * MAX_D];
static ck_terms terms[MAX_K];
static ck_tile tile = {
    .values = tile_values, .words = words, .bias = bias, .scores = scores, .ranked = 1};
static ck_centers packed = {center_values, center_bytes, terms};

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
    batch = (ck_batch){.d = d, .count = n, .single = test_case % 3 == 0};
    frame.gamma = (4 * d + 16) * 0x1p-24, frame.tiny = d * 0x1p-90;
    for (int t = 0; t < d; t++) origin[t] = single_origin[t] = 100;
    for (int i = 0; i < k * d; i++) centers[i] = value();
    for (int j = 0; j < k; j++) ids[j] = k - 1 - j;
    for (int r = 0; r < n; r++) {
        for (int t = 0; t < d; t++) {
            single_rows[r][t] = rows[r][t] = r == 0 ? centers[t] : value();
            if (batch.single) rows[r][t] = single_rows[r][t];
        }
        batch.row[r] = batch.single ? (void *)single_rows[r] : (void *)rows[r];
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

static void pack_centers(void) {
    ck_batch all = {.d = d, .count = k};
    int n_words = (d + 3) / 4;
    for (int j = 0; j < k; j++) all.row[j] = centers + j * d;
    kernels.pack(&tile, &all, &frame, CK_FAR_CENTER);
    if (kernels.quantize) kernels.quantize(&tile, &frame);
    for (int j = 0; j < k; j++) {
        for (int t = 0; t < d; t++) center_values[j * d + t] = -2 * tile.values[t * CK_TILE + j];
        for (int t = 0; t < 4 * n_words; t++)
            center_bytes[j * 4 * n_words + t] =
                ((uint32_t)words[t / 4 * CK_TILE + j] >> t % 4 * 8) + kernels.byte_offset;
        terms[j] = (ck_terms){tile.term[j], -2 * tile.step[j],
                              -2 * (tile.length[j] + tile.residual[j]),
                              -2 * (tile.residual[j] + tile.length[j] * 0x1p-18f)};
    }
}

/* Scores lie below the distances, by at most `slack` of the squared norms, and are ranked. */
static void check_scores(double slack) {
    for (int r = 0; r < n; r++) {
        float best = INFINITY, second = INFINITY;
        for (int j = 0; j < k; j++) {
            const double *center = centers + ids[j] * d;
            double score = scores[j * CK_TILE + r], truth = framed(rows[r], center);
            double norms = framed(rows[r], origin) + framed(center, origin);
            REQUIRE(score < truth);
            REQUIRE(truth < score + slack * norms + 4 * frame.tiny);
            score = fmax(score, 0);
            second = fmin(second, fmax(best, score)), best = fmin(best, score);
        }
        REQUIRE(fmax(tile.best[r], 0) == best && fmax(tile.second[r], 0) == second);
        REQUIRE(fmax(scores[(k - 1 - tile.leader[r]) * CK_TILE + r], 0) == best);
    }
}

static void check_conclusion(void) {
    float upper[CK_TILE], lower[CK_TILE];
    uint64_t unsure = kernels.conclude(&tile, &frame, upper, lower);
    REQUIRE(n == CK_TILE || unsure >> n == 0);
    for (int r = 0; r < n; r++) {
        REQUIRE((unsure >> r & 1) == !(upper[r] < lower[r]));
        for (int j = 0; j < k; j++) {
            double truth = sqrt(framed(rows[r], centers + j * d));
            REQUIRE(j == tile.leader[r] ? truth < upper[r] : truth >= lower[r]);
        }
        REQUIRE(k == 1 || lower[r] * lower[r] >= 0.999 * tile.second[r]);
    }
}

static void check_marks(void) {
    float limit[CK_TILE] = {0}, rest[CK_TILE];
    uint64_t marks[MAX_K], wanted = 0;
    for (int r = 0; r < n; r++) {
        limit[r] = framed(rows[r], centers + r % k * d) + frame.tiny;
        wanted |= (uint64_t)(uniform() < (test_case % 5 ? 0.8 : 0.05)) << r;
    }
    kernels.mark(&tile, k, wanted, limit, marks, rest);
    for (int r = 0; r < CK_TILE; r++) {
        float least = INFINITY;
        for (int j = 0; j < k; j++) {
            float score = scores[j * CK_TILE + r];
            REQUIRE((marks[j] >> r & 1) == (wanted >> r & 1 && score < limit[r]));
            if (score >= limit[r]) least = fmin(least, score);
        }
        REQUIRE(!(wanted >> r & 1) || (rest[r] <= least && rest[r] >= 0.99999f * least));
    }
}

static void check_a_far_row(void) {
    float upper[CK_TILE], lower[CK_TILE];
    single_rows[n - 1][d - 1] = rows[n - 1][d - 1] = test_case % 2 ? NAN : 1e30;
    kernels.pack(&tile, &batch, &frame, CK_FAR_ROW);
    kernels.screen(&tile, &packed, ids, k);
    REQUIRE(kernels.conclude(&tile, &frame, upper, lower) >> (n - 1) & 1);
    for (int j = 0; j < k; j++) REQUIRE(scores[j * CK_TILE + n - 1] < 0);
}

static void average(const ck_kernels *with, const double *weights, int unit, double *out) {
    double sums[2 * CK_SUM_PARTS * (MAX_D + 1)] = {0};
    int32_t halves[CK_TILE];
    for (int r = 0; r < n; r++) halves[r] = r % 2;
    with->accumulate(&batch, weights, unit, halves, sums);
    with->merge(sums, sums + CK_SUM_PARTS * (d + 1), d + 1);
    with->mean(sums, d, out);
}

static void check_float64(void) {
    double out[CK_TILE], weights[CK_TILE], mean[MAX_D], expected[MAX_D];
    int32_t labels[CK_TILE];
    int unit = test_case % 5 < 2;
    for (int r = 0; r < n; r++) labels[r] = uniform() * k, weights[r] = unit ? 1 : uniform();
    kernels.distances(&batch, centers, labels, out);
    for (int r = 0; r < n; r++) REQUIRE(out[r] == distance(rows[r], centers + labels[r] * d));

    average(&kernels, weights, unit, mean);
    average(&portable, weights, unit, expected);
    REQUIRE(!memcmp(mean, expected, d * sizeof *mean));
    for (int t = 0; t < d; t++) {
        double sum = 0, weight = 0;
        for (int r = 0; r < n; r++) sum += weights[r] * rows[r][t], weight += weights[r];
        REQUIRE(fabs(mean[t] - sum / weight) < 1e-10);
    }
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && ck_choose_kernels(argv[1], &kernels));
    ck_choose_kernels("portable", &portable);
#ifdef EMULATED
    extern const ck_kernels EMULATED;
    kernels = EMULATED;
#endif
    for (test_case = 0; test_case < 2 * 3 * 4 * 13; test_case++) {
        make_case();
        check_float64();
        pack_centers();
        kernels.pack(&tile, &batch, &frame, CK_FAR_ROW);
        kernels.screen(&tile, &packed, ids, k);
        check_scores(2 * frame.gamma);
        check_conclusion();
        check_marks();
        if (kernels.quantize) {
            kernels.quantize(&tile, &frame);
            kernels.screen_bytes(&tile, &packed, ids, k);
            /* Each value may be off by 1/44 of the largest, which counts four times. */
            check_scores(test_case % 4 == 3 ? 0.2 : 0.1);
            check_marks();
        }
        check_a_far_row();
    }
    printf("%s%s\n", kernels.name, kernels.quantize ? " int8" : "");
}

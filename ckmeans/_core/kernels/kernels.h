/* The tile kernels: the few loops of the engine that need vector registers.
 *
 * Each body (table.h lists them) is written once over a small vector layer,
 * and compiled by one file per instruction set. The float64 kernels give the
 * same bits in all of them, except those of fuzzy c-means. The screens need not:
 * they only prove lower bounds.
 */
#ifndef CKMEANS_KERNELS_H
#define CKMEANS_KERNELS_H

#include <stdint.h>

/* Rows in a tile. A set of them is one 64-bit mask. */
#define CK_TILE 64
#define CK_MAX_LANES 16

/* Squared lengths in frame units that keep every float32 operation finite. A row from
 * CK_FAR_ROW on scores below zero against every centre, so that it is settled. A centre
 * from CK_FAR_CENTER on scores CK_FAR_SCORE, which is a lower bound for all other rows:
 * (2^50 - 2^45)^2 > 2^98. */
#define CK_FAR_ROW 0x1p90f
#define CK_FAR_CENTER 0x1p100f
#define CK_FAR_SCORE 0x1p98f

/* Factors that push a bound outwards, past a few float32 roundings and past the
 * rounding of the float64 distance that it is compared with. */
#define CK_UP (1 + 0x1p-21f)
#define CK_DOWN (1 - 0x1p-21f)

enum { CK_DOUBLES, CK_SINGLES, CK_HALVES, CK_BYTES }; /* float64, 32 and 16, and uint8 */

/* Up to CK_TILE rows, each contiguous, of one type. The first two types may be `scaled`: each
 * value then counts as its float64 product with the row's factor. */
typedef struct {
    const void *row[CK_TILE];
    int64_t d;
    int count, type, scaled;
    double factor[CK_TILE];
} ck_batch;

/* One sparse row. No column occurs twice. */
typedef struct {
    const int32_t *column;
    double *value;
    int64_t count;
} ck_entries;

/* Points in a panel of `pairwise`, and the rows that it takes at a time. */
#define CK_PANEL 32
#define CK_PANEL_ROWS 6
#define CK_STRIP 8

/* A row whose distance counts in the loss of k-medoids, and its two nearest medoids. */
typedef struct {
    double weight, first, second;
    int32_t label, runner_up;
} ck_client;

/* The coordinates of the screens: (x - origin) * scale, where scale is a power of two. */
typedef struct {
    double *origin;
    float *single_origin; /* equal to origin wherever rows are float32 */
    double scale;
    float gamma, tiny; /* the relative and the absolute error in float32; see screen.h */
} ck_frame;

/* The next tile's rows, which the float32 screen fetches into the cache as it works. */
typedef struct {
    const char *data;
    const int64_t *index;
    int64_t stride, element_size;
    int count;
} ck_ahead;

/* Rows in the frame, transposed so that each lies in one vector lane. */
typedef struct {
    int64_t d;
    int count;
    float gamma, tiny;   /* as in the frame, for the form that this tile is in */
    float *values;       /* d x CK_TILE */
    float norm[CK_TILE]; /* |x|^2, or negative for a far row */
    float term[CK_TILE]; /* the row's share of each score */

    /* The integer forms: x = step * q + e. int16 needs only `words` and `step`. */
    int32_t *words; /* rows of CK_TILE, with four or two q in each word */
    int32_t *bias;  /* ceil(d / CK_MIN_RUN) x CK_TILE */
    int32_t totals[4 * CK_TILE]; /* the screen's own */
    float step[CK_TILE], slack[CK_TILE];

    ck_ahead ahead;

    /* What the last ranking screen found. */
    float *scores; /* centres x CK_TILE: lower bounds on the squared distances */
    float best[CK_TILE], second[CK_TILE];
    int32_t leader[CK_TILE]; /* the centre that scored `best` */
} ck_tile;

/* No instruction set needs a bias for fewer features than this. */
#define CK_MIN_RUN 64

/* What a tile holds for a row; `step` and `slack` are times -2. */
typedef struct {
    float term, step, slack;
} ck_terms;

/* Centres in the frame, one after another. */
typedef struct {
    float *values;  /* k x d, times -2 */
    int32_t *words; /* the same as in a tile, but int8 values have byte_offset added */
    ck_terms *terms;
} ck_centers;

/* What an update means for one cluster's rows. The centres near it moved by at most `near`,
 * the others are beyond `reach` of its centre, and none is within `clearance` of it. */
typedef struct {
    float own, near, reach, clearance;
} ck_drift;

typedef struct {
    ck_drift *each;
    float largest;
} ck_drifts;

/* Centres that lie side by side for `screen_groups`. A bunch has a line of their int32 indices,
 * one of their terms, and one for each value, with zeros up to a multiple of four values. */
#define CK_BUNCH 16
#define ck_bunch_floats(d) (CK_BUNCH * (2 + ((d) + 3) / 4 * 4))
#define CK_MAX_GROUPS 64

/* Lower bounds on the distance from each row to each group of centres, less the row's own. */
typedef struct {
    int width;                   /* groups: a multiple of 4, of which the last may be empty */
    int span;                    /* bunches in a group. Spare places hold far centres */
    float travel[CK_MAX_GROUPS]; /* the sum over all updates of its fastest centre's drift */
    float *bounds;               /* n x width, each plus the travel when it was found */
    float *bunches;
} ck_groups;

/* Up to a tile of rows, whose labels are to be confirmed. */
typedef struct {
    const int64_t *row;
    const int32_t *label;
    int count;
    ck_ahead ahead;                       /* the bounds of the next visit */
    float upper[CK_TILE], lower[CK_TILE]; /* to the row's centre, and to all others */
    uint64_t marks[CK_MAX_GROUPS];        /* for each group, the rows that must meet it */
    float *bounds[CK_TILE];               /* the kernels' own */
} ck_visit;

/* A sum is `width` high parts, `width` low parts and `width` bounds on what both lost. */
#define CK_SUM_PARTS 3

/* Marks the scores that are below their row's limit, or within rounding of it. */
typedef struct {
    float limit[CK_TILE];
    uint64_t rows;       /* those whose limit counts; it is positive */
    uint64_t *marks;     /* out: for each centre, those of `rows` */
    float rest[CK_TILE]; /* out: each row's least other score, rounded down */
    float offset[CK_TILE]; /* the kernels' own */
} ck_sieve;

/* Score a tile against the centres ids[0..count). The scores go through the sieve, or if
 * that is NULL, they are stored and ranked in the tile. */
typedef void ck_screen(ck_tile *tile, const ck_centers *centers, const int32_t *ids, int count,
                       ck_sieve *sieve);

typedef struct {
    const char *name;
    int lanes, byte_offset;

    /* out[t * pitch + c] = value t of column c. The batch holds eight columns, not of float64 and
     * not scaled, and its d is a multiple of 8. */
    void (*interleave)(const ck_batch *columns, float *out, int64_t pitch);
    /* Pad a batch and load it into a tile. Rows whose norm is not below `far` become zero. */
    void (*pack)(ck_tile *tile, ck_batch *batch, const ck_frame *frame, float far);
    /* The same from a batch of columns, the features from `first` on, which are not scaled and
     * have room for CK_TILE values. The tile has its count, and is whole after all d, in order. */
    void (*pack_columns)(ck_tile *tile, const ck_batch *columns, int64_t first, int64_t d,
                         const ck_frame *frame);
    /* Make a narrow tile, of m + 1 features, from m orthonormal vectors. */
    void (*project)(const ck_tile *tile, const ck_centers *basis, const int32_t *ids, int m,
                    ck_tile *narrow);
    ck_screen *screen;
    /* Write one centre's float32 values, and return its term. */
    float (*pack_center)(const double *center, int64_t d, const ck_frame *frame, float *out);
    /* Pad a batch and store its float32 scores, without `pack`. The tile's values are lost. Every
     * centre is followed by at least CK_MAX_LANES finite values. */
    void (*score_directly)(ck_tile *tile, ck_batch *batch, const ck_frame *frame,
                           const ck_centers *centers, const int32_t *ids, int count);
    /* The int8 screen, after `quantize`. Both are NULL without int8 dot products. */
    void (*quantize)(ck_tile *tile);
    ck_screen *screen_bytes;
    /* The int16 screen, of the tile that `shorten` makes. Both are NULL where it is no gain. */
    void (*shorten)(const ck_tile *tile, ck_tile *out);
    ck_screen *screen_shorts;
    /* After ranking in float32 or int16: bound each row's distance to its leader from
     * above and to all others from below. Return the rows whose leader is not proven nearest. */
    uint64_t (*conclude)(const ck_tile *tile, float *upper, float *lower);
    /* Put stored scores through a sieve. */
    void (*sift)(const ck_tile *tile, int count, ck_sieve *sieve);
    /* Rank stored scores. */
    void (*rank)(ck_tile *tile, const int32_t *ids, int count);
    /* out[j] = the sum of scale * value * table[column * pitch + j], for j below `width`,
     * which is a multiple of the lanes. */
    void (*sparse_scores)(const ck_entries *row, double scale, const float *table, int64_t pitch,
                          int64_t width, float *out);
    /* Widen the bounds of up to CK_TILE rows by the triangle inequality, and copy the old
     * lower ones to `before`. Return the rows whose bounds now meet. All three arrays have
     * room for a whole tile. */
    uint64_t (*loosen)(const ck_drifts *drifts, const int32_t *labels, int count, float *upper,
                       float *lower, float *before);
    /* Bound each row's distance to the centre that it is labelled with from above. The float32
     * centres are followed by room for three values. */
    void (*bound_own)(ck_tile *tile, const ck_centers *centers, const int32_t *labels,
                      float *upper);
    /* Mark the groups that could lie within a row's upper bound, and count the marks. The lower
     * bound becomes one for the other groups. */
    int (*mark_groups)(ck_tile *tile, const ck_groups *groups, ck_visit *visit);
    /* Renew the marked bounds in float32, and make the lower bound cover all groups. Return the
     * rows whose bounds meet. The tile's scores are overwritten. */
    uint64_t (*screen_groups)(ck_tile *tile, const ck_groups *groups, ck_visit *visit);
    /* Renew all bounds of these rows from their stored scores against the k centres, group by
     * group, among which their own have these places. */
    void (*note_groups)(ck_tile *tile, const ck_groups *groups, int k, const int64_t *rows,
                        const int32_t *places);

    /* out[r] = the squared distance from row r to centre ids[r], by the definition. Centres
     * lie `pitch` values apart. */
    void (*distances)(const ck_batch *batch, const double *centers, int64_t pitch,
                      const int32_t *ids, double *out);
    /* Pad a batch, and write its distances to a d x lanes panel of centres as the rows of a
     * CK_TILE x lanes array. They are squared only if the batch is scaled. */
    void (*panel_distances)(ck_batch *batch, const double *panel, double *out);
    /* out[r] = the squared length of row r, unscaled, summed as a distance is. */
    void (*norms)(const ck_batch *batch, double *out);
    /* out[r] = the sum of |row r - center|, unscaled, summed as a distance is. */
    void (*manhattan)(const ck_batch *batch, const double *center, double *out);
    /* out[r, j] = norms[r] + panel[d, j] + the product of row r and column j of a
     * (d + 1) x CK_PANEL panel, or the root of that. A row is `unsure` unless all its entries,
     * before the root, are above `least` times its norm. Rows are padded to CK_PANEL_ROWS. */
    void (*pairwise)(const double *rows, const double *norms, int64_t count, const double *panel,
                     int64_t d, double least, int root, double *out, uint8_t *unsure);
    /* The products alone, from a panel that is cut into strips of d x CK_STRIP. */
    void (*strip_products)(const double *rows, int64_t count, const double *strips, int64_t d,
                           double *out);
    /* Sum a count x CK_PANEL array both ways. */
    void (*add_panel)(const double *panel, int64_t count, double *row_sums, double *column_sums);
    /* out[r, j] += the squared or `absolute` differences between point r and column j of a
     * d x CK_PANEL panel. Points lie `pitch` values apart. */
    void (*add_differences)(const double *points, int64_t pitch, int64_t count,
                            const double *panel, int64_t d, int absolute, double *out);
    /* From the count x CK_PANEL distances between clients and candidates, add to `changes`,
     * which is (1 + k) x CK_PANEL. Swapping medoid j for a candidate changes the loss by the sum
     * of lines 0 and 1 + j. */
    void (*tally_swaps)(const double *distances, const ck_client *clients, int64_t count,
                        double *changes);
    /* The least entry in each column of a count x CK_PANEL array, and its first line. */
    void (*least_lines)(const double *lines, int64_t count, double *least, double *places);
    /* Bit j: line[j] < limit. Bit CK_PANEL + j: line[j] < limits[j]. */
    uint64_t (*mark_below)(const double *line, double limit, const double *limits);
    /* Replace the k x CK_PANEL squared distances of a panel of rows by their memberships u, or
     * given `weights`, by their shares in the update: weight * (k u)^m. Write each row's least
     * squared distance, and its term of the objective without the weight. */
    void (*fuzzify)(double *squares, int64_t k, double m, const double *weights, double *nearest,
                    double *terms);
    /* sums[j, t] += the sum over r of shares[j, r] * (panel[t, r] - centers[j, t]). Both
     * centres and sums lie `pitch` values apart. */
    void (*add_pulls)(const double *centers, int64_t pitch, int64_t k, const double *panel,
                      int64_t d, const double *shares, double *sums);
    /* `add_differences` and `add_pulls` for up to CK_PANEL unscaled rows of 16 or more float32 or
     * float64 values, in place of a panel. An odd count's last row is measured into two columns. */
    void (*wide_squares)(const ck_batch *batch, const double *centers, int64_t k, double *out);
    void (*wide_pulls)(const ck_batch *batch, const double *centers, int64_t k,
                       const double *shares, double *out);
    /* out[j] = the sum of value * table[column * width + j], for a multiple of 8 as `width`. */
    void (*sparse_products)(const ck_entries *row, const double *table, int64_t width,
                            double *out);
    /* Write the sum of the rounded squares as a high and a low part, and the count of values
     * that are not zero. */
    void (*long_norm)(const double *values, int64_t d, double *out);
    /* Add weights[r] * (row r, 1) to sum number ids[r], of width d + 1. `unit` says that
     * every weight is 1 or -1. */
    void (*accumulate)(const ck_batch *batch, const double *weights, int unit,
                       const int32_t *ids, double *sums);
    /* The same for one sparse row and one sum. */
    void (*accumulate_sparse)(const ck_entries *row, double weight, int unit, int64_t d,
                              double *sum);
    /* Add one sum to another. */
    void (*merge)(double *sum, const double *other, int64_t width);
    /* Divide the first d entries of a sum by its last. */
    void (*mean)(const double *sum, int64_t d, double *out);
} ck_kernels;

/* Fill in the best kernels that this machine runs, up to the instruction set `cap`, which
 * may be empty. Return 0 if `cap` names none. */
int ck_choose_kernels(const char *cap, ck_kernels *out);

#endif

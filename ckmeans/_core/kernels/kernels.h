/* The tile kernels: the few loops of the engine that need vector registers.
 *
 * Each body (pack.h, screen.h, bytes.h, exact.h) is written once over a small vector
 * layer, and compiled by one file per instruction set. The float64 kernels give the
 * same bits in all of them. The screens need not: they only prove lower bounds.
 */
#ifndef CKMEANS_KERNELS_H
#define CKMEANS_KERNELS_H

#include <stdint.h>

/* Rows in a tile. A set of them is one 64-bit mask. */
#define CK_TILE 64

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

/* Up to CK_TILE rows, each contiguous: all float32 (`single`) or all float64. */
typedef struct {
    const void *row[CK_TILE];
    int64_t d;
    int count, single;
} ck_batch;

/* The coordinates of the screens: (x - origin) * scale, where scale is a power of two. */
typedef struct {
    double *origin;
    float *single_origin; /* equal to origin wherever rows are float32 */
    double scale;
    float gamma, tiny; /* the relative and the absolute error bound; see screen.h */
} ck_frame;

/* Rows in the frame, transposed so that each lies in one vector lane. */
typedef struct {
    int64_t d;
    int count;
    float *values;       /* d x CK_TILE */
    float norm[CK_TILE]; /* |x|^2, or negative for a far row */
    float term[CK_TILE]; /* the row's share of each score */

    /* The int8 form: x = step * q + e. */
    int32_t *words; /* ceil(d / 4) x CK_TILE, four q in each */
    int32_t *bias;  /* ceil(d / CK_MIN_RUN) x CK_TILE */
    float step[CK_TILE], length[CK_TILE], residual[CK_TILE]; /* length >= |x|, residual >= |e| */

    /* What the last screen found. */
    float *scores; /* centres x CK_TILE: lower bounds on the squared distances */
    float best[CK_TILE], second[CK_TILE];
    int32_t leader[CK_TILE]; /* the centre that scored `best` */
} ck_tile;

/* No instruction set needs a bias for fewer features than this. */
#define CK_MIN_RUN 64

/* A centre's share of each score, and -2 times what ck_tile holds for a row, except
 * that `length` bounds the quantised centre. */
typedef struct {
    float term, step, length, residual;
} ck_terms;

/* Centres in the frame, one after another. */
typedef struct {
    float *values;  /* k x d, times -2 */
    uint8_t *bytes; /* k x 4 ceil(d / 4): q + byte_offset */
    ck_terms *terms;
} ck_centers;

/* A sum is `width` high parts, `width` low parts and `width` bounds on what both lost. */
#define CK_SUM_PARTS 3

typedef void ck_screen(ck_tile *tile, const ck_centers *centers, const int32_t *ids, int count);

typedef struct {
    const char *name;
    int lanes, byte_offset;

    /* Load a batch into a tile. Rows whose norm is not below `far` become zero. */
    void (*pack)(ck_tile *tile, const ck_batch *batch, const ck_frame *frame, float far);
    /* Score the tile against the centres ids[0..count). */
    ck_screen *screen;
    /* The same in int8, after `quantize`. Both are NULL without int8 dot products. */
    void (*quantize)(ck_tile *tile, const ck_frame *frame);
    ck_screen *screen_bytes;
    /* After `screen`: bound each row's distance to its leader from above and to all other
     * centres from below. Return the rows whose leader is not proven nearest. */
    uint64_t (*conclude)(const ck_tile *tile, const ck_frame *frame, float *upper, float *lower);
    /* Set marks[j] to those of `rows` whose j-th score is below their limit, and rest[r]
     * to row r's least score that is not. */
    void (*mark)(const ck_tile *tile, int count, uint64_t rows, const float *limit,
                 uint64_t *marks, float *rest);

    /* out[r] = the squared distance from row r to centre ids[r], by the definition. */
    void (*distances)(const ck_batch *batch, const double *centers, const int32_t *ids,
                      double *out);
    /* Add weights[r] * (row r, 1) to sum number ids[r], of width d + 1. `unit` says that
     * every weight is 1 or -1. */
    void (*accumulate)(const ck_batch *batch, const double *weights, int unit,
                       const int32_t *ids, double *sums);
    /* Add one sum to another. */
    void (*merge)(double *sum, const double *other, int64_t width);
    /* Divide the first d entries of a sum by its last. */
    void (*mean)(const double *sum, int64_t d, double *out);
} ck_kernels;

/* Fill in the best kernels that this machine runs, up to the instruction set `cap`, which
 * may be empty. Return 0 if `cap` names none. */
int ck_choose_kernels(const char *cap, ck_kernels *out);

#endif

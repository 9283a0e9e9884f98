/* Compiles the kernel bodies over the including file's vector layer, as ck_<NAME>. */
#include <math.h>
#include <string.h>

/* A screen holds the scores of a strip of rows against a block of centres in registers:
 * 12 of them, which leaves AVX2 two for the rows and two to work in. */
#define STRIP_VECTORS 2
#define STRIP (STRIP_VECTORS * LANES)
#define BLOCK 6

INLINE int whole_strips(int count) { return (count + STRIP - 1) / STRIP * STRIP; }

/* The integer forms take features in fours, so a tile has room for that many. */
INLINE void pad_features(const ck_tile *tile) {
    memset(tile->values + tile->d * CK_TILE, 0, (-tile->d & 3) * CK_TILE * sizeof(float));
}

#include "exact.h"
#include "sums.h"
#include "pack.h"
#include "scores.h"
#include "screen.h"
#include "direct.h"
#include "bounds.h"
#include "sets.h"
#include "groups.h"
#include "project.h"
#include "pairwise.h"
#include "sparse.h"
#include "differences.h"
#include "medoids.h"
#include "power.h"
#include "fuzzy.h"
#include "wide.h"
#ifdef TARGET_BYTES
#include "bytes.h"
#endif
#ifdef s_dot
#include "shorts.h"
#endif

#define TABLE_(name) ck_##name
#define TABLE(name) TABLE_(name)
#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

const ck_kernels TABLE(NAME) = {
    .name = QUOTE(NAME),
    .lanes = LANES,
    .interleave = interleave,
    .pack = pack,
    .pack_columns = pack_columns,
    .project = project,
    .screen = screen,
    .pack_center = pack_center,
    .score_directly = score_directly,
#ifdef TARGET_BYTES
    .byte_offset = BYTE_OFFSET,
    .quantize = quantize,
    .screen_bytes = screen_bytes,
#endif
#ifdef s_dot
    .shorten = shorten,
    .screen_shorts = screen_shorts,
#endif
    .conclude = conclude,
    .sift = sift,
    .rank = rank_stored,
    .sparse_scores = sparse_scores,
    .loosen = loosen,
    .bound_own = bound_own,
    .mark_groups = mark_groups,
    .screen_groups = screen_groups,
    .note_groups = note_groups,
    .distances = distances,
    .panel_distances = panel_distances,
    .norms = norms,
    .manhattan = manhattan,
    .pairwise = pairwise,
    .strip_products = strip_products,
    .add_panel = add_panel,
    .add_differences = add_differences,
    .tally_swaps = tally_swaps,
    .least_lines = least_lines,
    .mark_below = mark_below,
    .fuzzify = fuzzify,
    .add_pulls = add_pulls,
    .wide_squares = wide_squares,
    .wide_pulls = wide_pulls,
    .sparse_products = sparse_products,
    .long_norm = long_norm,
    .accumulate = accumulate,
    .accumulate_sparse = accumulate_sparse,
    .merge = merge,
    .mean = mean,
};

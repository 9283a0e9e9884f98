/* Compiles the kernel bodies over the including file's vector layer, as ck_<NAME>. */
#include <math.h>
#include <string.h>

/* A screen holds the scores of a strip of rows against a block of centres in registers:
 * 12 of them, which leaves AVX2 two for the rows and two to work in. */
#define STRIP_VECTORS 2
#define STRIP (STRIP_VECTORS * LANES)
#define BLOCK 6

#include "exact.h"
#include "pack.h"
#include "screen.h"
#ifdef TARGET_BYTES
#include "bytes.h"
#endif

#define TABLE_(name) ck_##name
#define TABLE(name) TABLE_(name)
#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

const ck_kernels TABLE(NAME) = {
    .name = QUOTE(NAME),
    .lanes = LANES,
    .pack = pack,
    .screen = screen,
#ifdef TARGET_BYTES
    .byte_offset = BYTE_OFFSET,
    .quantize = quantize,
    .screen_bytes = screen_bytes,
#endif
    .conclude = conclude,
    .mark = mark,
    .distances = distances,
    .accumulate = accumulate,
    .merge = merge,
    .mean = mean,
};

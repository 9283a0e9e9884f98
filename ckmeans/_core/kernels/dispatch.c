/* The choice of kernels at run time. */
#include <string.h>

#include "target.h"

typedef struct {
    const ck_kernels *kernels;
    int runs, runs_bytes;
} candidate;

#if defined(CK_X86)
#ifdef _MSC_VER
#include <intrin.h>
#define cpuid(leaf, r) __cpuidex((int *)r, leaf, 0)
#define saved_registers() _xgetbv(0)
#else
#include <cpuid.h>
#define cpuid(leaf, r) __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3])
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

static int list_candidates(candidate *out) {
    enum { EAX, EBX, ECX };
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29 };          /* 1, ECX */
    enum { AVX2 = 1 << 5, AVX512F = 1 << 16, AVX512DQ = 1 << 17, AVX512BW = 1 << 30 }; /* 7, EBX */
    enum { VNNI = 1 << 11 };                                                           /* 7, ECX */
    enum { YMM = 0x06, ZMM = 0xe6 }; /* registers that the OS saves */
    unsigned top[4], basic[4], extended[4];
    cpuid(0, top);
    cpuid(1, basic);
    cpuid(7, extended);
    int avx2 = top[EAX] >= 7 && has(basic[ECX], FMA | OSXSAVE | AVX | F16C) &&
               has(extended[EBX], AVX2) && has(saved_registers(), YMM);
    int avx512 = avx2 && has(extended[EBX], AVX512F | AVX512DQ) && has(saved_registers(), ZMM);
    int vnni = has(extended[EBX], AVX512BW) && has(extended[ECX], VNNI);
    out[0] = (candidate){&ck_avx2, avx2, 1};
    out[1] = (candidate){&ck_avx512, avx512, vnni};
    return 2;
}

#elif defined(CK_ARM)
#ifdef __linux__
#include <sys/auxv.h>
#endif

static int list_candidates(candidate *out) {
#if defined(__ARM_FEATURE_DOTPROD)
    int dot_products = 1;
#elif defined(__linux__)
    int dot_products = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
    int dot_products = 0;
#endif
    out[0] = (candidate){&ck_neon, 1, dot_products};
    return 1;
}

#else
static int list_candidates(candidate *out) { return (void)out, 0; }
#endif

int ck_choose_kernels(const char *cap, ck_kernels *out) {
    candidate candidates[3] = {{&ck_portable, 1, 0}}; /* slowest first */
    int count = 1 + list_candidates(candidates + 1);
    for (int i = 0; i < count; i++) {
        if (candidates[i].runs) {
            *out = *candidates[i].kernels;
            if (!candidates[i].runs_bytes) {
                out->quantize = NULL, out->screen_bytes = NULL;
                out->shorten = NULL, out->screen_shorts = NULL;
            }
        }
        if (!strcmp(cap, candidates[i].kernels->name)) return 1;
    }
    if (!*cap) return 1;
    /* Another architecture's instruction set has only portable C below it. */
    *out = ck_portable;
    return !strcmp(cap, "avx2") || !strcmp(cap, "avx512") || !strcmp(cap, "neon");
}

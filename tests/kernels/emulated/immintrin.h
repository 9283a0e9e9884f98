/* Stands in for the compiler's header, so that the AVX-512 layer runs on SIMDe's plain C. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>

/* What Debian 12's SIMDe lacks, as two halves that it has. */
#undef __mmask16
#undef _mm512_cvtepi32_ps
#undef _mm512_cvtps_epi32
#undef _mm512_cvtps_pd
#define __mmask16 simde__mmask16
#define IN_HALVES(convert, To, ToHalf, From, FromHalf, value)      \
    ({                                                             \
        union { From whole; FromHalf half[2]; } from_ = {value};   \
        union { ToHalf half[2]; To whole; } to_ = {                \
            {convert(from_.half[0]), convert(from_.half[1])}};     \
        to_.whole;                                                 \
    })
#define _mm512_cvtepi32_ps(a) IN_HALVES(_mm256_cvtepi32_ps, __m512, __m256, __m512i, __m256i, a)
#define _mm512_cvtps_epi32(a) IN_HALVES(_mm256_cvtps_epi32, __m512i, __m256i, __m512, __m256, a)
#define _mm512_cvtps_pd(a) IN_HALVES(_mm256_cvtps_pd, __m512d, __m256d, __m256, __m128, a)

/* It has no F16C in this header either. The plain C conversion stands in. */
#include "bits.h"
#undef _mm_cvtph_ps
#undef _mm256_cvtph_ps
#define WIDEN_HALVES(To, count, value)                                  \
    ({                                                                  \
        union { __m128i whole; uint16_t lane[8]; } halves_ = {value};   \
        union { float lane[count]; To whole; } floats_;                 \
        for (int i_ = 0; i_ < count; i_++)                              \
            floats_.lane[i_] = ck_widen_half(halves_.lane[i_]);         \
        floats_.whole;                                                  \
    })
#define _mm_cvtph_ps(a) WIDEN_HALVES(__m128, 4, a)
#define _mm256_cvtph_ps(a) WIDEN_HALVES(__m256, 8, a)

/* Its float64 FMA rounds twice. */
#undef _mm512_fmadd_pd
static inline __m512d _mm512_fmadd_pd(__m512d a, __m512d b, __m512d c) {
    for (int i = 0; i < 8; i++) a[i] = __builtin_fma(a[i], b[i], c[i]);
    return a;
}

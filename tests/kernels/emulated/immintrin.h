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

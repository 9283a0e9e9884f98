/* The part of the vector layer that AVX2 and AVX-512 share. V(name) is the intrinsic of
 * that name at the layer's width. */
typedef __m128 quad;

/* GCC keeps a sum in its register only if its type is the one that it is added in. */
#if defined(__GNUC__) || defined(__clang__)
typedef DOT_ELEMENT dots __attribute__((vector_size(sizeof(words))));
typedef int32_t ints __attribute__((vector_size(sizeof(words))));
#define CAST(type, value) ((type)(value))
#else
typedef words dots, ints;
#define CAST(type, value) (value)
#endif
#define w_start(bias) CAST(dots, bias)

#define v_load(p) V(loadu_ps)((const float *)(p))
#define v_store(p, a) V(storeu_ps)((float *)(p), a)
#define v_splat V(set1_ps)
#define v_splat_id(id) as_floats(V(set1_epi32)(id))
#define v_add V(add_ps)
#define v_sub V(sub_ps)
#define v_mul V(mul_ps)
#define v_div V(div_ps)
#define v_fma V(fmadd_ps)
#define v_sqrt V(sqrt_ps)

/* Comparing the bits as integers keeps the multipliers free. */
#define v_min(a, b) as_floats(V(min_epi32)(as_words(a), as_words(b)))
#define v_max(a, b) as_floats(V(max_epi32)(as_words(a), as_words(b)))
#define v_min_unsigned(a, b) as_floats(V(min_epu32)(as_words(a), as_words(b)))

#define q_load(p) _mm_loadu_ps((const float *)(p))
#define low_half(p) _mm_loadl_epi64((const __m128i *)(p))
#define q_halves(p) _mm_cvtph_ps(low_half(p))
#define q_bytes(p) _mm_cvtepi32_ps(four_bytes(p))
#define widen_half(half) _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(half)))

INLINE __m128i four_bytes(const void *p) {
    int32_t word;
    memcpy(&word, p, 4);
    return _mm_cvtepu8_epi32(_mm_cvtsi32_si128(word));
}

INLINE quad q_frame(const double *x, double factor, const double *origin, double scale) {
    __m256d scaled = _mm256_mul_pd(_mm256_loadu_pd(x), _mm256_set1_pd(factor));
    __m256d shifted = _mm256_sub_pd(scaled, _mm256_loadu_pd(origin));
    return _mm256_cvtpd_ps(_mm256_mul_pd(shifted, _mm256_set1_pd(scale)));
}

INLINE void v_transpose(floats *v) {
    floats low01 = V(unpacklo_ps)(v[0], v[1]), high01 = V(unpackhi_ps)(v[0], v[1]);
    floats low23 = V(unpacklo_ps)(v[2], v[3]), high23 = V(unpackhi_ps)(v[2], v[3]);
    v[0] = V(shuffle_ps)(low01, low23, 0x44);
    v[1] = V(shuffle_ps)(low01, low23, 0xee);
    v[2] = V(shuffle_ps)(high01, high23, 0x44);
    v[3] = V(shuffle_ps)(high01, high23, 0xee);
}

#define d_splat V(set1_pd)
#define d_load V(loadu_pd)
#define d_store V(storeu_pd)
#define d_add V(add_pd)
#define d_sub V(sub_pd)
#define d_mul V(mul_pd)
#define d_fma V(fmadd_pd)
#define d_mad d_fma
#define d_div V(div_pd)
#define d_sqrt V(sqrt_pd)
#define d_min V(min_pd)
#define d_max V(max_pd)
#define d_abs(a) V(andnot_pd)(d_splat(-0.0), a)
#define d_exponent_bits(a) V(or_pd)(as_doubles(V(srli_epi64)(as_longs(a), 52)), d_splat(0x1p52))
#define d_as_exponent(a) as_doubles(V(slli_epi64)(as_longs(a), 52))

INLINE double tree_of_halves(__m256d low, __m256d high) {
    __m256d pairs = _mm256_add_pd(_mm256_unpacklo_pd(low, high), _mm256_unpackhi_pd(low, high));
    __m128d fours = _mm_add_pd(_mm256_castpd256_pd128(pairs), _mm256_extractf128_pd(pairs, 1));
    return _mm_cvtsd_f64(_mm_add_sd(fours, _mm_unpackhi_pd(fours, fours)));
}

#define w_splat V(set1_epi32)
#define w_add V(add_epi32)
#define w_round V(cvtps_epi32)
#define w_to_floats V(cvtepi32_ps)
#define v_abs(a) V(andnot_ps)(v_splat(-0.0f), a)
#define s_pair(low, high) w_add(V(srli_epi32)(V(slli_epi32)(low, 16), 16), V(slli_epi32)(high, 16))
#define w_bytes(q)                                                                             \
    V(shuffle_epi8)(V(packs_epi16)(V(packs_epi32)(q[0], q[1]), V(packs_epi32)(q[2], q[3])),    \
                    each_quad(_mm_set_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400)))

/* What the compiler targets, and how it spells the hints that the kernels give. */
#ifndef CKMEANS_TARGET_H
#define CKMEANS_TARGET_H

#include "bits.h"
#include "kernels.h"

#if defined(__x86_64__) || defined(_M_X64)
#define CK_X86
extern const ck_kernels ck_avx2, ck_avx512;
#elif defined(__aarch64__) || defined(_M_ARM64)
#define CK_ARM
extern const ck_kernels ck_neon;
#endif
extern const ck_kernels ck_portable;

#if defined(__GNUC__) || defined(__clang__)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
#ifndef USING
#define USING(features) __attribute__((target(features)))
#endif
#else
#define ALWAYS_INLINE __forceinline
#define UNROLL
#define USING(features)
#endif

/* Each instruction set defines TARGET, and TARGET_BYTES if it has int8 dot products. */
#define KERNEL static TARGET
#define INLINE static ALWAYS_INLINE TARGET

#endif

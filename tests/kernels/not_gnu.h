/* Makes MinGW take the kernels' branches for MSVC. Its own headers need __GNUC__, so go first. */
#include <immintrin.h>
#include <intrin.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef __GNUC__
#undef __forceinline
#define __forceinline inline
#define _MSC_VER 1930

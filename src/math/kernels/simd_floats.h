/* Vectors of single precision, which are as wide as a Vec and so have twice its lanes. */
#pragma once

#include "simd.h"

enum { FLOAT_LANES = 2 * LANES };

typedef float Floats __attribute__((vector_size(sizeof(Vec))));
typedef int32_t Ints __attribute__((vector_size(sizeof(Vec))));

/* For __builtin_shufflevector, on two vectors. */
#if defined(KERNEL_ISA_avx512)
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#elif defined(KERNEL_ISA_avx2)
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#else
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#endif

/* For each set: floats_fma is a b + c, and floats_reduce_min puts the least lane in every lane. */
#if defined(KERNEL_ISA_avx512)

static inline Floats floats_fma(Floats a, Floats b, Floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

static inline Floats floats_min(Floats a, Floats b)
{
    return _mm512_min_ps(a, b);
}

static inline Floats floats_max(Floats a, Floats b)
{
    return _mm512_max_ps(a, b);
}

static inline Floats floats_reduce_min(Floats v)
{
    v = floats_min(v, _mm512_shuffle_f32x4(v, v, _MM_SHUFFLE(1, 0, 3, 2)));
    v = floats_min(v, _mm512_shuffle_f32x4(v, v, _MM_SHUFFLE(2, 3, 0, 1)));
    v = floats_min(v, _mm512_permute_ps(v, _MM_SHUFFLE(1, 0, 3, 2)));
    return floats_min(v, _mm512_permute_ps(v, _MM_SHUFFLE(2, 3, 0, 1)));
}

#elif defined(KERNEL_ISA_avx2)

static inline Floats floats_fma(Floats a, Floats b, Floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

static inline Floats floats_min(Floats a, Floats b)
{
    return _mm256_min_ps(a, b);
}

static inline Floats floats_max(Floats a, Floats b)
{
    return _mm256_max_ps(a, b);
}

static inline Floats floats_reduce_min(Floats v)
{
    v = floats_min(v, _mm256_permute2f128_ps(v, v, 1));
    v = floats_min(v, _mm256_permute_ps(v, _MM_SHUFFLE(1, 0, 3, 2)));
    return floats_min(v, _mm256_permute_ps(v, _MM_SHUFFLE(2, 3, 0, 1)));
}

#else

static inline Floats floats_fma(Floats a, Floats b, Floats c)
{
    return a * b + c;
}

static inline Floats floats_min(Floats a, Floats b)
{
    return (Floats)(((Ints)a & (a < b)) | ((Ints)b & ~(a < b)));
}

static inline Floats floats_max(Floats a, Floats b)
{
    return (Floats)(((Ints)b & (a < b)) | ((Ints)a & ~(a < b)));
}

static inline Floats floats_reduce_min(Floats v)
{
    v = floats_min(v, (Floats){v[2], v[3], v[0], v[1]});
    return floats_min(v, (Floats){v[1], v[0], v[3], v[2]});
}

#endif

static inline Floats floats_splat(float value)
{
    return value - (Floats){0};
}

static inline Floats floats_load(const float *from)
{
    Floats v;
    memcpy(&v, from, sizeof v);
    return v;
}

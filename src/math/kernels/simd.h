/* The vector type that kernels are written in. Each source of this folder is compiled once for each
 * instruction set, with a Vec of 8, 4 or 2 doubles, and ends by defining its family:
 *
 *     const DenseKernels KERNELS(dense_kernels) = {...};
 *
 * The operators + - * / and the comparisons, which give a Mask, work lane by lane. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KERNELS(family) KERNELS_FOR(family, KERNEL_ISA)
#define KERNELS_FOR(family, isa) KERNELS_JOIN(family, isa)
#define KERNELS_JOIN(family, isa) family##_##isa

/* For a helper whose loop bounds are constants at each call, so that its arrays are registers. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#if defined(KERNEL_ISA_avx512)
#include <immintrin.h>
enum { LANES = 8, VEC_REGISTERS = 32 };
#elif defined(KERNEL_ISA_avx2)
#include <immintrin.h>
enum { LANES = 4, VEC_REGISTERS = 16 };
#else
enum { LANES = 2, VEC_REGISTERS = 16 };
#endif

/* How many doubles ahead to prefetch. A loop with much arithmetic has too few loads in flight. */
enum { STREAM_AHEAD = 384 };

enum { LINE_DOUBLES = 8 }; /* in a cache line */

typedef double Vec __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(sizeof(Vec))));

static inline Vec vec_splat(double value)
{
    return value - (Vec){0}; /* subtracting zero keeps the sign of -0 and compiles to nothing */
}

/* With memcpy, GCC would hold the value as integers, and then spill sums that fit in registers. */
typedef Vec UnalignedVec __attribute__((aligned(sizeof(double)), may_alias));

static inline Vec vec_load(const double *from)
{
    return *(const UnalignedVec *)from;
}

static inline void vec_store(double *to, Vec v)
{
    *(UnalignedVec *)to = v;
}

static inline Vec vec_select(Mask mask, Vec if_set, Vec if_clear)
{
    return (Vec)(((Mask)if_set & mask) | ((Mask)if_clear & ~mask));
}

/* How many of `count` items the vector that starts at `at` holds. */
static inline size_t lanes_left(size_t at, size_t count)
{
    return count - at < LANES ? count - at : LANES;
}

/* Set in the first `count` lanes. */
static inline Mask mask_first(size_t count)
{
    Mask index;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        index[lane] = lane;
    return index < (int64_t)count;
}

/* For each set: vec_fma is a b + c; vec_min and vec_max give b where either is NaN; and the
 * `first` forms touch only `count` <= LANES doubles, loading zeros for the rest. */
#if defined(KERNEL_ISA_avx512)

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return _mm512_fmadd_pd(a, b, c);
}

static inline Vec vec_min(Vec a, Vec b)
{
    return _mm512_min_pd(a, b);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return _mm512_max_pd(a, b);
}

static inline Vec vec_load_first(const double *from, size_t count)
{
    return _mm512_maskz_loadu_pd((__mmask8)((1u << count) - 1), from);
}

static inline void vec_store_first(double *to, Vec v, size_t count)
{
    _mm512_mask_storeu_pd(to, (__mmask8)((1u << count) - 1), v);
}

#elif defined(KERNEL_ISA_avx2)

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return _mm256_fmadd_pd(a, b, c);
}

static inline Vec vec_min(Vec a, Vec b)
{
    return _mm256_min_pd(a, b);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return _mm256_max_pd(a, b);
}

static inline Vec vec_load_first(const double *from, size_t count)
{
    return _mm256_maskload_pd(from, (__m256i)mask_first(count));
}

static inline void vec_store_first(double *to, Vec v, size_t count)
{
    _mm256_maskstore_pd(to, (__m256i)mask_first(count), v);
}

#else

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return a * b + c;
}

static inline Vec vec_min(Vec a, Vec b)
{
    return vec_select(a < b, a, b);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return vec_select(a > b, a, b);
}

static inline Vec vec_load_first(const double *from, size_t count)
{
    return (Vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0};
}

static inline void vec_store_first(double *to, Vec v, size_t count)
{
    for (size_t lane = 0; lane < count; lane++)
        to[lane] = v[lane];
}

#endif

/* The same, but plain loads and stores where `count` is known to be LANES. */
SPECIALISED Vec vec_load_some(const double *from, size_t count)
{
    return __builtin_constant_p(count) && count == LANES ? vec_load(from)
                                                         : vec_load_first(from, count);
}

SPECIALISED void vec_store_some(double *to, Vec v, size_t count)
{
    if (__builtin_constant_p(count) && count == LANES)
        vec_store(to, v);
    else
        vec_store_first(to, v, count);
}

/* Transposes LANES vectors. Neighbours first exchange lanes within each pair, and then whole pairs
 * move, since those shuffles are the cheapest. */
SPECIALISED void vec_transpose(Vec *square)
{
#if defined(KERNEL_ISA_avx512)
    Vec pairs[LANES], fours[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm512_unpacklo_pd(square[i], square[i + 1]);
        pairs[i + 1] = _mm512_unpackhi_pd(square[i], square[i + 1]);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        int from = i / 2 * 4 + i % 2;
        fours[i] = _mm512_shuffle_f64x2(pairs[from], pairs[from + 2], 0x88);
        fours[i + 4] = _mm512_shuffle_f64x2(pairs[from], pairs[from + 2], 0xDD);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        int from = i / 2 * 4 + i % 2;
        square[i] = _mm512_shuffle_f64x2(fours[from], fours[from + 2], 0x88);
        square[i + 4] = _mm512_shuffle_f64x2(fours[from], fours[from + 2], 0xDD);
    }
#elif defined(KERNEL_ISA_avx2)
    Vec pairs[LANES] = {
        _mm256_unpacklo_pd(square[0], square[1]), _mm256_unpackhi_pd(square[0], square[1]),
        _mm256_unpacklo_pd(square[2], square[3]), _mm256_unpackhi_pd(square[2], square[3])};
    UNROLLED
    for (int i = 0; i < 2; i++) {
        square[i] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x20);
        square[i + 2] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x31);
    }
#else
    Vec first = {square[0][0], square[1][0]};
    square[1] = (Vec){square[0][1], square[1][1]};
    square[0] = first;
#endif
}

static inline Vec vec_abs(Vec v)
{
    return (Vec)((Mask)v & INT64_MAX);
}

/* Set where the lane is not NaN. */
static inline Mask vec_present(Vec v)
{
    return v == v; /* NOLINT(misc-redundant-expression) */
}

static inline double vec_sum(Vec v)
{
    double sum = v[0];
    UNROLLED
    for (int lane = 1; lane < LANES; lane++)
        sum += v[lane];
    return sum;
}

typedef struct {
    Vec high, low;
} WideVec;

/* Returns a + b and its rounding error (Knuth's two-sum). */
static inline WideVec vec_exact_sum(Vec a, Vec b)
{
    Vec sum = a + b, b_part = sum - a;
    return (WideVec){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* exp x = 2^n exp r, where n is the whole number nearest x / ln 2 and so |r| <= ln 2 / 2. There
 * the Taylor series to r^13 is exact to the last bit. Below 1e-307 it gives 0. */
static inline Vec vec_exp(Vec x)
{
    const double ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33;
    const double rounder = 0x1.8p52; /* adding it leaves n in the low bits */
    static const double inverse_factorials[] = {1.0 / 479001600,
                                                1.0 / 39916800,
                                                1.0 / 3628800,
                                                1.0 / 362880,
                                                1.0 / 40320,
                                                1.0 / 5040,
                                                1.0 / 720,
                                                1.0 / 120,
                                                1.0 / 24,
                                                1.0 / 6,
                                                1.0 / 2,
                                                1,
                                                1};

    Vec bounded = vec_min(vec_splat(710), vec_max(vec_splat(-707), x));
    Vec shifted = vec_fma(bounded, vec_splat(0x1.71547652b82fep0), vec_splat(rounder));
    Vec n = shifted - rounder;
    Vec r = vec_fma(n, vec_splat(-ln2_low), vec_fma(n, vec_splat(-ln2_high), bounded));
    Vec series = vec_splat(1.0 / 6227020800);
    UNROLLED
    for (size_t i = 0; i < 13; i++)
        series = vec_fma(series, r, vec_splat(inverse_factorials[i]));

    /* 2^(n - 1), then doubled: 2^n itself overflows just before exp x does. */
    Vec half_power = (Vec)((((Mask)shifted + 1022) & 0x7ff) << 52);
    return vec_select(x < -707, vec_splat(0), series * half_power * 2);
}

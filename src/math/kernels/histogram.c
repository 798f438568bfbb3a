/* The kernels of fitd/math/histogram.h. */
#include "fitd/math/histogram.h"

#include "simd_floats.h"

enum { SUMS_PER_VECTOR = sizeof(Ints) / sizeof(GradientSums), MAX_BLOCKS = 4 };

static inline Ints ints_load(const GradientSums *from)
{
    Ints v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* Adds rows to the histograms of so many blocks of features. In sparse data, most rows have bin 0
 * in a whole block, and those are summed apart. */
SPECIALISED void accumulate_blocks(const BinMatrix *matrix, size_t first_feature, size_t blocks,
                                   const GradientSums *of_rows, const uint32_t *rows, size_t count,
                                   GradientSums *histogram)
{
    enum { PREFETCH_ROWS = 16 };
    const uint8_t *bins = matrix->bins + first_feature;
    const size_t stride = matrix->stride;
    GradientSums *features[MAX_BLOCKS * FEATURE_BLOCK], all_zero[MAX_BLOCKS] = {0};
    for (size_t j = 0; j < blocks * FEATURE_BLOCK; j++)
        features[j] = histogram + matrix->offsets[first_feature + j];
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < count) {
            __builtin_prefetch(bins + rows[i + PREFETCH_ROWS] * stride);
            __builtin_prefetch(of_rows + rows[i + PREFETCH_ROWS]);
        }
        GradientSums row = of_rows[rows[i]];
        const uint8_t *row_bins = bins + rows[i] * stride;
        UNROLLED
        for (size_t block = 0; block < blocks; block++) {
            uint64_t packed;
            memcpy(&packed, row_bins + block * FEATURE_BLOCK, sizeof packed);
            if (packed == 0) {
                all_zero[block] += row;
                continue;
            }
            UNROLLED
            for (size_t j = 0; j < FEATURE_BLOCK; j++)
                features[block * FEATURE_BLOCK + j][packed >> 8 * j & 0xFF] += row;
        }
    }
    for (size_t j = 0; j < blocks * FEATURE_BLOCK; j++)
        features[j][0] += all_zero[j / FEATURE_BLOCK];
}

/* A wide table takes several passes, so that the histograms of one pass stay in the cache. */
static void accumulate(const BinMatrix *matrix, const GradientSums *of_rows, const uint32_t *rows,
                       size_t count, GradientSums *histogram)
{
    for (size_t feature = 0; feature < matrix->stride;
         feature += (size_t)MAX_BLOCKS * FEATURE_BLOCK) {
        size_t blocks = (matrix->stride - feature) / FEATURE_BLOCK;
        if (blocks >= MAX_BLOCKS)
            accumulate_blocks(matrix, feature, MAX_BLOCKS, of_rows, rows, count, histogram);
        else if (blocks == 3)
            accumulate_blocks(matrix, feature, 3, of_rows, rows, count, histogram);
        else if (blocks == 2)
            accumulate_blocks(matrix, feature, 2, of_rows, rows, count, histogram);
        else
            accumulate_blocks(matrix, feature, 1, of_rows, rows, count, histogram);
    }
}

SPECIALISED void combine(GradientSums *to, const GradientSums *from, size_t count, bool subtracts)
{
    size_t at = 0;
    for (; at + SUMS_PER_VECTOR <= count; at += SUMS_PER_VECTOR) {
        Ints a = ints_load(to + at), b = ints_load(from + at), result = subtracts ? a - b : a + b;
        memcpy(to + at, &result, sizeof result);
    }
    for (; at < count; at++)
        to[at] = subtracts ? to[at] - from[at] : to[at] + from[at];
}

static void add(GradientSums *to, const GradientSums *from, size_t count)
{
    combine(to, from, count, false);
}

static void subtract(GradientSums *to, const GradientSums *from, size_t count)
{
    combine(to, from, count, true);
}

/* FLOAT_LANES bins, with each of their sums in a vector of its own. */
typedef struct {
    Ints gradient, hessian, weight;
} TransposedSums;

static inline TransposedSums transpose(const GradientSums *bins)
{
    Ints a = ints_load(bins), b = ints_load(bins + SUMS_PER_VECTOR);
    Ints c = ints_load(bins + 2 * SUMS_PER_VECTOR), d = ints_load(bins + 3 * SUMS_PER_VECTOR);
    Ints even_ab = __builtin_shufflevector(a, b, EVEN_LANES);
    Ints even_cd = __builtin_shufflevector(c, d, EVEN_LANES);
    Ints odd_ab = __builtin_shufflevector(a, b, ODD_LANES);
    Ints odd_cd = __builtin_shufflevector(c, d, ODD_LANES);
    return (TransposedSums){__builtin_shufflevector(even_ab, even_cd, EVEN_LANES),
                            __builtin_shufflevector(odd_ab, odd_cd, EVEN_LANES),
                            __builtin_shufflevector(even_ab, even_cd, ODD_LANES)};
}

static inline Floats to_fraction(Ints sums)
{
    return __builtin_convertvector(sums, Floats) * (float)(1 / QUANTISED_TOTAL);
}

/* With L = H_left + l2 and R = H_right + l2, the gain is computed in a form that does not cancel:
 *
 *     (G_left R - G_right L)^2 / (L R (L + R)) - G^2 l2 / ((L + R) (H + l2)) */
static void add_gains(const GradientSums *bins, size_t count, GradientSums left, GradientSums total,
                      SplitRules rules, float *gains)
{
    GradientSums prefixes[MAX_BINS + FLOAT_LANES];
#pragma GCC unroll 4
    for (size_t bin = 0; bin < count; bin++)
        prefixes[bin] = left += bins[bin];
    memset(prefixes + count, 0, FLOAT_LANES * sizeof *prefixes); /* too light to be a child */

    float gradient = (float)(total[SUM_GRADIENT] / QUANTISED_TOTAL);
    float hessian = (float)(total[SUM_HESSIAN] / QUANTISED_TOTAL) + rules.l2;
    float inverse = 1 / (hessian + rules.l2);
    float penalty = gradient * gradient * rules.l2 * inverse / hessian;
    for (size_t bin = 0; bin < count; bin += FLOAT_LANES) {
        TransposedSums l = transpose(prefixes + bin);
        TransposedSums r = {total[SUM_GRADIENT] - l.gradient, total[SUM_HESSIAN] - l.hessian,
                            total[SUM_WEIGHT] - l.weight};
        Floats left_hessian = to_fraction(l.hessian) + rules.l2;
        Floats right_hessian = to_fraction(r.hessian) + rules.l2;
        Floats rise =
            to_fraction(l.gradient) * right_hessian - to_fraction(r.gradient) * left_hessian;
        Floats gain = rise * rise * inverse / (left_hessian * right_hessian) - penalty;

        /* Each difference is negative where a rule is broken. */
        Ints slack = (l.weight - rules.min_weight) | (r.weight - rules.min_weight) |
                     (l.hessian - rules.min_hessian) | (r.hessian - rules.min_hessian);
        Ints broken = slack >> 31 | (rise * rules.monotonic < 0);
        Floats sum =
            floats_load(gains + bin) + floats_max((Floats)((Ints)gain & ~broken), (Floats){0});
        memcpy(gains + bin, &sum, sizeof sum);
    }
}

static float max_gain(const float *gains, size_t count)
{
    Floats largest = {0};
    for (size_t bin = 0; bin < count; bin += FLOAT_LANES)
        largest = floats_max(largest, floats_load(gains + bin));
    return -floats_reduce_min(-largest)[0];
}

const HistogramKernels KERNELS(histogram_kernels) = {
    .accumulate = accumulate,
    .add = add,
    .subtract = subtract,
    .add_gains = add_gains,
    .max_gain = max_gain,
};

#include "fitd/math/histogram.h"
#include "support/test.h"

static GradientSums random_sums(Rng *rng, size_t limit)
{
    return (GradientSums){(int32_t)rng_below(rng, 2 * limit) - (int32_t)limit,
                          (int32_t)rng_below(rng, limit), (int32_t)rng_below(rng, 9)};
}

static void assert_same_sums(const GradientSums *actual, const GradientSums *expected, size_t count)
{
    for (size_t bin = 0; bin < count; bin++)
        for (int sum = SUM_GRADIENT; sum <= SUM_WEIGHT; sum++)
            assert_near(actual[bin][sum], expected[bin][sum], 0);
}

enum { MAX_STRIDE = 9 * FEATURE_BLOCK };

/* Many rows have bin 0 in a whole block, or in all of them. */
static void check_accumulation(size_t stride)
{
    enum { ROWS = 3000, SIZE = MAX_STRIDE * MAX_BINS };
    static uint8_t bins[ROWS * MAX_STRIDE];
    static GradientSums of_rows[ROWS], actual[SIZE], expected[SIZE];
    static uint32_t rows[ROWS];
    uint32_t offsets[MAX_STRIDE + 1] = {0};
    Rng rng = rng_stream(1, 0);
    for (size_t j = 0; j < stride; j++)
        offsets[j + 1] = offsets[j] + (j % 4 ? 1 + (uint32_t)rng_below(&rng, 20) : MAX_BINS);
    for (uint32_t row = 0; row < ROWS; row++) {
        rows[row] = row;
        of_rows[row] = random_sums(&rng, 1000);
        for (size_t j = 0; j < stride; j++)
            bins[row * stride + j] = row % 7 && (row + j / FEATURE_BLOCK) % 3
                                         ? (uint8_t)rng_below(&rng, offsets[j + 1] - offsets[j])
                                         : 0;
    }
    const size_t counts[] = {0, 1, 16, 17, ROWS};
    for (size_t c = 0; c < G_N_ELEMENTS(counts); c++) {
        rng_shuffle(&rng, rows, ROWS);
        for (size_t i = 0; i < counts[c]; i++)
            for (size_t j = 0; j < stride; j++)
                expected[offsets[j] + bins[rows[i] * stride + j]] += of_rows[rows[i]];
        histogram_kernels()->accumulate(&(BinMatrix){bins, stride, offsets}, of_rows, rows,
                                        counts[c], actual);
        assert_same_sums(actual, expected, SIZE);
    }
}

TEST_EACH_ISA(accumulates_the_listed_rows)
{
    for (size_t stride = FEATURE_BLOCK; stride <= MAX_STRIDE; stride += FEATURE_BLOCK)
        check_accumulation(stride);
}

TEST_EACH_ISA(adds_and_subtracts_every_length)
{
    enum { LONGEST = 14 };
    Rng rng = rng_stream(2, 0);
    for (size_t count = 0; count < LONGEST; count++) {
        GradientSums to[LONGEST], from[LONGEST], before[LONGEST], sum[LONGEST];
        for (size_t i = 0; i < LONGEST; i++) {
            to[i] = before[i] = random_sums(&rng, 1 << 29);
            from[i] = random_sums(&rng, 1 << 29);
            sum[i] = i < count ? to[i] + from[i] : to[i];
        }
        histogram_kernels()->add(to, from, count);
        assert_same_sums(to, sum, LONGEST);
        histogram_kernels()->subtract(to, from, count);
        assert_same_sums(to, before, LONGEST);
    }
}

static double leaf_value(GradientSums sums, double l2)
{
    return -sums[SUM_GRADIENT] / (sums[SUM_HESSIAN] + l2 * QUANTISED_TOTAL);
}

static double leaf_gain(GradientSums sums, double l2)
{
    return -sums[SUM_GRADIENT] / QUANTISED_TOTAL * leaf_value(sums, l2);
}

static double plain_gain(GradientSums left, GradientSums total, SplitRules rules)
{
    GradientSums right = total - left;
    if (MIN(left[SUM_WEIGHT], right[SUM_WEIGHT]) < rules.min_weight ||
        MIN(left[SUM_HESSIAN], right[SUM_HESSIAN]) < rules.min_hessian ||
        rules.monotonic * (leaf_value(right, rules.l2) - leaf_value(left, rules.l2)) < 0)
        return 0;
    return fmax(leaf_gain(left, rules.l2) + leaf_gain(right, rules.l2) - leaf_gain(total, rules.l2),
                0);
}

TEST_EACH_ISA(adds_the_gain_of_each_threshold_that_keeps_the_rules)
{
    const SplitRules variants[] = {{1, 1, 0, 0},       {1, 1, 0.05F, 0}, {30, 1, 0, 0},
                                   {1, 1 << 25, 0, 0}, {1, 1, 0.01F, 1}, {1, 1, 0, -1}};
    Rng rng = rng_stream(3, 0);
    for (size_t v = 0; v < G_N_ELEMENTS(variants); v++) {
        size_t gaining = 0;
        for (size_t count = 1; count <= MAX_BINS; count++) {
            GradientSums bins[MAX_BINS], left = {0};
            float gains[MAX_BINS];
            if (count % 2)
                left = random_sums(&rng, 1 << 21);
            GradientSums total = left;
            for (size_t bin = 0; bin < count; bin++)
                total += bins[bin] = random_sums(&rng, 1 << 21);
            for (size_t bin = 0; bin < MAX_BINS; bin++)
                gains[bin] = 0x1p-16F;
            histogram_kernels()->add_gains(bins, count, left, total, variants[v], gains);
            for (size_t bin = 0; bin < MAX_BINS; bin++) {
                double gain = bin < count ? plain_gain(left += bins[bin], total, variants[v]) : 0;
                double scale = gain + leaf_gain(total, variants[v].l2);
                assert_near(gains[bin] - 0x1p-16, gain, 1e-5 * scale + 1e-11);
                gaining += gain > 0;
            }
        }
        ck_assert_uint_gt(gaining, 5000);
    }
}

TEST_EACH_ISA(finds_the_largest_gain_in_any_place)
{
    for (size_t count = 1; count <= 40; count++) {
        for (size_t place = 0; place < count; place++) {
            float gains[MAX_BINS] = {0};
            for (size_t bin = 0; bin < count; bin++)
                gains[bin] = bin == place ? 50 : (float)bin;
            assert_near(histogram_kernels()->max_gain(gains, count), 50, 0);
        }
    }
}

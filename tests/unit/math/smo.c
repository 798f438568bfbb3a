#include "fitd/math/smo.h"

#include "support/test.h"

/* Few distinct whole numbers, so that the arithmetic is exact and ties are common. */
static double *small_numbers(size_t count, Rng *rng)
{
    double *values = test_doubles(count);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)rng_below(rng, 5);
    return values;
}

static size_t plain_partner(const SmoVariables *v, size_t down, const double *row, double *gap)
{
    size_t best = 0;
    double best_score = 0;
    *gap = 0;
    for (size_t i = 0; i < v->count; i++) {
        double slope = fmax(v->residuals[i] + v->rise[i] - v->residuals[down] - v->fall[down], 0);
        double curvature = fmax(v->diagonal[down] + v->diagonal[i] - 2 * row[i], SMO_MIN_CURVATURE);
        *gap = fmax(*gap, slope);
        if (slope * slope / curvature >= best_score) {
            best_score = slope * slope / curvature;
            best = i;
        }
    }
    return best;
}

TEST_EACH_ISA(the_scans_match_plain_loops)
{
    Rng rng = rng_stream(1, 0);
    for (size_t round = 0; round < 100; round++) {
        size_t count = SMO_MULTIPLE * (1 + round % 5), down = 0;
        SmoVariables v = {count, small_numbers(count, &rng), test_doubles(count),
                          test_doubles(count), small_numbers(count, &rng)};
        double *raised = small_numbers(count, &rng), *lowered = small_numbers(count, &rng);
        double *expected = test_doubles(count), gap, expected_gap;
        for (size_t i = 0; i < count; i++) {
            v.rise[i] = rng_below(&rng, 3) ? -0.5 : -INFINITY;
            v.fall[i] = rng_below(&rng, 3) ? 0.5 : INFINITY;
            expected[i] = v.residuals[i] - 2 * (raised[i] - lowered[i]);
            if (expected[i] + v.fall[i] <= expected[down] + v.fall[down])
                down = i;
        }
        ck_assert_uint_eq(smo_kernels()->update_residuals(&v, 2, raised, lowered), down);
        ck_assert_mem_eq(v.residuals, expected, count * sizeof *expected);
        ck_assert_uint_eq(smo_kernels()->select_partner(&v, down, raised, &gap),
                          plain_partner(&v, down, raised, &expected_gap));
        assert_near(gap, expected_gap, 0);
    }
}

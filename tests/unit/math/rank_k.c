#include "fitd/math/rank_k.h"

#include "support/test.h"

/* Small whole numbers, so that every order of summing gives the same result. */
static double *whole_numbers(size_t count, Rng *rng)
{
    double *values = test_doubles(count);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)rng_below(rng, 19) - 9;
    return values;
}

TEST_EACH_ISA(update_adds_just_the_band_of_the_triangle)
{
    Rng rng = rng_stream(1, 0);
    for (size_t order = 1; order < 150; order += 1 + order / 4) {
        size_t length = 1 + rng_below(&rng, 40), first = rng_below(&rng, order) / 2;
        double *a = whole_numbers(order * length, &rng), *b = whole_numbers(order * length, &rng);
        double *c = test_doubles(order * order);
        RankUpdate update = {a, b, length, length, first, order, c, order};
        rank_kernels()->update(&update);
        rank_kernels()->update(&update);
        for (size_t i = 0; i < order; i++) {
            for (size_t j = 0; j < order; j++) {
                double dot = 0;
                for (size_t k = 0; k < length && i >= first && j <= i; k++)
                    dot += a[i * length + k] * b[j * length + k];
                assert_near(c[i * order + j], 2 * dot, 0);
            }
        }
    }
}

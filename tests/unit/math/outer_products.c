#include "fitd/math/outer_products.h"

#include "support/test.h"

/* The values are small whole numbers, so that every order of summing gives the same result. */
TEST_EACH_ISA(a_block_adds_just_the_band_of_the_triangle)
{
    Rng rng = rng_stream(1, 0);
    for (size_t order = 1; order < 150; order += 1 + order / 16) {
        size_t count = 1 + rng_below(&rng, 40), first = rng_below(&rng, order) / 16 * 8;
        size_t stride = chunks_of(order, 8) * 8;
        double *rows = test_doubles(count * stride), *c = test_doubles(order * order);
        for (size_t i = 0; i < count * stride; i++)
            rows[i] = (double)rng_below(&rng, 19) - 9;
        OuterBlock block = {rows, count, stride, first, order, c, order, (const double *[]){rows},
                            1};
        outer_kernels()->add_block(&block);
        outer_kernels()->add_block(&block);
        size_t wrong = 0;
        for (size_t i = 0; i < order; i++) {
            for (size_t j = 0; j < order; j++) {
                double sum = 0;
                for (size_t r = 0; r < count && i >= first && j <= i; r++)
                    sum += rows[r * stride + i] * rows[r * stride + j];
                wrong += c[i * order + j] != 2 * sum;
            }
        }
        ck_assert_msg(wrong == 0, "order %zu", order);
    }
}

TEST_EACH_ISA(a_sparse_row_adds_its_outer_product)
{
    enum { DENSE = 11, ORDER = 16 };
    double full[ORDER] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 2, 0, 0, -3};
    double c[ORDER * ORDER] = {0};
    OuterRow row = {full, DENSE, (uint32_t[]){12, 15}, (double[]){2, -3}, 2};
    outer_kernels()->add_sparse(&row, c, ORDER);
    for (size_t i = 0; i < ORDER; i++)
        for (size_t j = 0; j < ORDER; j++)
            assert_near(c[i * ORDER + j], i >= DENSE && j <= i ? full[i] * full[j] : 0, 0);
}

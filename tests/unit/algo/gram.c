#include "fitd/algo/gram.h"

#include "fitd/algo/products.h"
#include "support/mixed_features.h"
#include "support/test.h"

static const struct {
    size_t rows, numbers, categories, words;
} shapes[] = {{1, 1, 0, 0}, {30, 0, 2, 0}, {30, 0, 0, 12}, {20, 300, 1, 0}, {9001, 7, 2, 12}};

static MixedFeatures shaped(int index)
{
    return mixed_features(shapes[index].rows, shapes[index].numbers, shapes[index].categories,
                          shapes[index].words);
}

static double *waves(size_t count)
{
    double *values = test_doubles(count);
    for (size_t i = 0; i < count; i++)
        values[i] = cos((double)i);
    return values;
}

static double design_entry(MixedFeatures data, const double *target, size_t row, size_t column)
{
    size_t width = data.x.layout->width;
    return column < width ? data.dense[row * width + column] : column == width ? 1 : target[row];
}

TEST_EACH(gram_matches_plain_loops_on_any_thread_count, G_N_ELEMENTS(shapes))
{
    Error err;
    MixedFeatures data = shaped(_i);
    DesignMatrix design = {data.x, waves(data.x.rows), {.factor = 1}, NULL};
    size_t order = design_order(&design);
    double *gram = test_doubles(order * order), *alone = test_doubles(order * order);
    assert_ok(gram_of(&design, (Progress){0}, gram, &err));
    test_use_threads(1);
    assert_ok(gram_of(&design, (Progress){0}, alone, &err));

    for (size_t i = 0; i < order * order; i++) {
        double sum = 0;
        for (size_t r = 0; r < data.x.rows; r++)
            sum += design_entry(data, design.target, r, i / order) *
                   design_entry(data, design.target, r, i % order);
        assert_near(gram[i], sum, 1e-12 * (double)data.x.rows);
        assert_near(alone[i], gram[i], 0);
    }
}

TEST_EACH(products_match_plain_loops, G_N_ELEMENTS(shapes))
{
    enum { COUNT = 3 };
    Error err;
    MixedFeatures data = shaped(_i);
    size_t rows = data.x.rows, width = data.x.layout->width;
    double *weights = waves(COUNT * width), *factors = waves(COUNT * rows);
    double *scores = waves(COUNT * rows), *sums = waves(COUNT * width);
    assert_ok(features_multiply(&data.x, weights, COUNT, scores, &err));
    assert_ok(features_multiply_transposed(&data.x, factors, COUNT, sums, &err));

    for (size_t k = 0; k < COUNT; k++) {
        for (size_t i = 0; i < rows * width; i++) {
            scores[k * rows + i / width] -= data.dense[i] * weights[k * width + i % width];
            sums[k * width + i % width] -= data.dense[i] * factors[k * rows + i / width];
        }
    }
    for (size_t i = 0; i < COUNT * rows; i++)
        assert_near(scores[i], 0, 1e-10);
    for (size_t i = 0; i < COUNT * width; i++)
        assert_near(sums[i], 0, 1e-10);
}

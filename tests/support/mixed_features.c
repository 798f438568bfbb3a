#include "mixed_features.h"

#include "fitd/base/bundle.h"
#include "test.h"

enum { LEVELS = 3, WORDS_PER_ROW = 6 };

/* An array of zeros that lasts until the test ends. */
#define NEW_ARRAY(Type, count) ((Type *)test_keep(g_new0(Type, (count) + 1), g_free))

static void add_numbers(Features *x, Layout *layout, Rng *rng)
{
    const double **numbers = NEW_ARRAY(const double *, layout->n_numbers);
    Moments *moments = NEW_ARRAY(Moments, layout->n_numbers);
    Affine *scales = NEW_ARRAY(Affine, layout->n_numbers);
    double *values = test_doubles(x->rows * layout->n_numbers);
    for (size_t j = 0; j < layout->n_numbers; j++, values += x->rows) {
        for (size_t r = 0; r < x->rows; r++)
            values[r] = r % 50 == 7 + j ? NAN : 2 + rng_normal(rng) * (double)(1 + j % 3);
        numbers[j] = values;
        moments[j] = moments_of(values, x->rows);
        scales[j] = (Affine){moments[j].mean, 0, 1};
    }
    x->numbers = numbers;
    x->scales = layout->scales = scales;
    layout->moments = moments;
}

static void add_categories(Features *x, Layout *layout, Rng *rng)
{
    const uint32_t **codes = NEW_ARRAY(const uint32_t *, layout->n_categories);
    uint32_t *starts = NEW_ARRAY(uint32_t, layout->n_categories + 1);
    for (size_t c = 0; c <= layout->n_categories; c++)
        starts[c] = (uint32_t)(layout->n_numbers + c * LEVELS);
    for (size_t c = 0; c < layout->n_categories; c++) {
        uint32_t *column = NEW_ARRAY(uint32_t, x->rows);
        for (size_t r = 0; r < x->rows; r++)
            column[r] = (uint32_t)rng_below(rng, LEVELS);
        codes[c] = column;
    }
    x->codes = codes;
    layout->level_starts = starts;
}

/* The vocabulary is cut into equal ranges, and each row takes at most one word from each. */
static void add_words(Features *x, size_t words, Rng *rng)
{
    uint64_t *starts = NEW_ARRAY(uint64_t, x->rows + 1), count = 0;
    uint32_t *columns = NEW_ARRAY(uint32_t, x->rows * WORDS_PER_ROW);
    double *values = test_doubles(x->rows * WORDS_PER_ROW);
    size_t range_size = words / WORDS_PER_ROW;
    for (size_t r = 0; r < x->rows && range_size > 0; starts[++r] = count) {
        for (size_t w = 0; w < WORDS_PER_ROW; w++) {
            columns[count] = (uint32_t)(w * range_size + rng_below(rng, range_size));
            values[count] = (double)rng_below(rng, 4);
            count += values[count] > 0;
        }
    }
    x->words = (Sparse){starts, columns, values};
}

MixedFeatures mixed_features(size_t rows, size_t numbers, size_t categories, size_t words)
{
    Rng rng = rng_stream(rows, numbers);
    size_t width = numbers + categories * LEVELS + words;
    const char **names = NEW_ARRAY(const char *, width);
    uint32_t *sources = NEW_ARRAY(uint32_t, width);
    for (size_t j = 0; j < width; j++) {
        names[j] = test_format("x%zu", j);
        sources[j] = (uint32_t)j;
    }
    Layout *layout = NEW_ARRAY(Layout, 1);
    *layout = (Layout){.n_numbers = numbers,
                       .n_categories = categories,
                       .n_words = words,
                       .width = width,
                       .names = {names, width},
                       .values = names,
                       .source_of = sources,
                       .sources = {names, width}};
    Features x = {.layout = layout, .rows = rows};
    add_numbers(&x, layout, &rng);
    add_categories(&x, layout, &rng);
    add_words(&x, words, &rng);

    double *dense = test_doubles(rows * width);
    features_pack_rows(&x, (Rows){0, rows}, dense, width);
    return (MixedFeatures){x, dense};
}

static void estimator_free(void *estimator)
{
    arena_clear(&((Estimator *)estimator)->arena);
    g_free(estimator);
}

const Estimator *fit_features(const Algorithm *algorithm, const char *params, Features x,
                              const double *targets)
{
    Error err;
    size_t bytes;
    Estimator *estimator = test_keep(g_new0(Estimator, 1), estimator_free);
    Bundle *arrays = test_keep(bundle_new(), (GDestroyNotify)bundle_free);
    void *values = NEW_ARRAY(char, algorithm->params.size);
    assert_ok(params_bind(&algorithm->params, test_json(params), &estimator->arena, values, &err));

    ProblemShape shape = {targets ? TASK_REGRESSION : TASK_PROJECTION, values, x.layout, {0}};
    Problem problem = {.shape = shape, .x = x, .targets = targets};
    assert_ok(algorithm->plan(&problem, &bytes, &err));
    assert_ok(algorithm->fit(&problem, arrays, &err));
    estimator->shape = shape;
    estimator->arrays = arrays;
    assert_ok(algorithm->prepare(estimator, &err));
    return estimator;
}

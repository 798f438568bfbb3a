#include "mixed_features.h"

#include "fitd/base/bundle.h"
#include "test.h"

enum { LEVELS = 3, WORDS_A_ROW = 6 };

#define KEPT(Type, count) ((Type *)test_keep(g_new0(Type, (count) + 1), g_free))

static void add_numbers(Features *x, Layout *layout, Rng *rng)
{
    const double **numbers = KEPT(const double *, layout->n_numbers);
    Moments *moments = KEPT(Moments, layout->n_numbers);
    Affine *scales = KEPT(Affine, layout->n_numbers);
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
    const uint32_t **codes = KEPT(const uint32_t *, layout->n_categories);
    uint32_t *starts = KEPT(uint32_t, layout->n_categories + 1);
    for (size_t c = 0; c <= layout->n_categories; c++)
        starts[c] = (uint32_t)(layout->n_numbers + c * LEVELS);
    for (size_t c = 0; c < layout->n_categories; c++) {
        uint32_t *column = KEPT(uint32_t, x->rows);
        for (size_t r = 0; r < x->rows; r++)
            column[r] = (uint32_t)rng_below(rng, LEVELS);
        codes[c] = column;
    }
    x->codes = codes;
    layout->level_starts = starts;
}

/* Each row takes one word from each stretch of the vocabulary, or none. */
static void add_words(Features *x, size_t words, Rng *rng)
{
    uint64_t *starts = KEPT(uint64_t, x->rows + 1), count = 0;
    uint32_t *columns = KEPT(uint32_t, x->rows * WORDS_A_ROW);
    double *values = test_doubles(x->rows * WORDS_A_ROW);
    size_t stretch = words / WORDS_A_ROW;
    for (size_t r = 0; r < x->rows && stretch > 0; starts[++r] = count) {
        for (size_t w = 0; w < WORDS_A_ROW; w++) {
            columns[count] = (uint32_t)(w * stretch + rng_below(rng, stretch));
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
    const char **names = KEPT(const char *, width);
    uint32_t *sources = KEPT(uint32_t, width);
    for (size_t j = 0; j < width; j++) {
        names[j] = test_format("x%zu", j);
        sources[j] = (uint32_t)j;
    }
    Layout *layout = KEPT(Layout, 1);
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
    void *values = KEPT(char, algorithm->params.size);
    assert_ok(params_bind(&algorithm->params, test_json(params), &estimator->arena, values, &err));

    Shape shape = {targets ? TASK_REGRESSION : TASK_PROJECTION, values, x.layout, {0}};
    Problem problem = {.shape = shape, .x = x, .targets = targets};
    assert_ok(algorithm->plan(&problem, &bytes, &err));
    assert_ok(algorithm->fit(&problem, arrays, &err));
    estimator->shape = shape;
    estimator->arrays = arrays;
    assert_ok(algorithm->prepare(estimator, &err));
    return estimator;
}

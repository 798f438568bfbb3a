#include "target_encoding.h"

#include "algo/trees/tree_features.h"
#include "fitd/math/rng.h"

enum { FOLDS = 5 };

/* The shrinkage is that of so many rows with the overall mean. */
#define MIN_PRIOR_ROWS 1.0
#define MAX_PRIOR_ROWS 100.0

static const char array_name[] = "target_encoding";

/* A category has a frequency, and then a mean for the target, for the second of two classes, or for
 * each of more. */
static size_t means_per_category(const ProblemShape *shape)
{
    return shape->classes.count > 2 ? shape->classes.count : 1;
}

static bool is_encoded(const Layout *layout, size_t category)
{
    return layout_levels(layout, category) > MAX_SPLIT_LEVELS;
}

size_t target_encoding_width(const ProblemShape *shape)
{
    size_t categories = 0;
    for (size_t c = 0; c < shape->layout->n_categories; c++)
        categories += is_encoded(shape->layout, c);
    return categories * (1 + means_per_category(shape));
}

static size_t stored_count(const ProblemShape *shape)
{
    size_t levels = 0;
    for (size_t c = 0; c < shape->layout->n_categories; c++)
        levels += is_encoded(shape->layout, c) ? layout_levels(shape->layout, c) : 0;
    return levels * (1 + means_per_category(shape));
}

/* A copy of an array with room for `added` zeroed items at `at`. */
static void *with_room(const void *items, size_t size, size_t count, size_t at, size_t added,
                       Arena *arena, Error *err)
{
    char *copy = arena_alloc(arena, count + added, size, err);
    if (copy) {
        memcpy(copy, items, at * size);
        memcpy(copy + (at + added) * size, (const char *)items + at * size, (count - at) * size);
    }
    return copy;
}

static const char *column_name(const ProblemShape *shape, size_t category, size_t column,
                               Arena *arena, Error *err)
{
    Text name = tree_feature_name(shape->layout, shape->layout->n_numbers + category);
    if (column > 0 && shape->classes.count > 0)
        return arena_printf(arena, err, "%.*s.rate_of_%s", (int)name.length, name.bytes,
                            shape->classes.items[shape->classes.count == 2 ? 1 : column - 1]);
    return arena_printf(arena, err, "%.*s.%s", (int)name.length, name.bytes,
                        column == 0 ? "frequency" : "mean_target");
}

static bool extend_layout(const ProblemShape *shape, TargetEncoding *encoding, Arena *arena,
                          Error *err)
{
    const Layout *given = shape->layout;
    size_t at = given->n_numbers, added = encoding->count, width = given->width;
    Layout *layout;
    const char **names;
    uint32_t *source_of, *level_starts;
    Moments *moments;
    TRY(ARENA_NEW(arena, layout, 1, err));
    *layout = (Layout){at + added, given->n_categories, given->n_words, width + added,
                       .sources = given->sources};
    TRY(names = with_room(given->names.items, sizeof *names, width, at, added, arena, err));
    TRY(layout->values = with_room(given->values, sizeof *names, width, at, added, arena, err));
    TRY(source_of = with_room(given->source_of, sizeof *source_of, width, at, added, arena, err));
    TRY(moments = with_room(given->moments, sizeof *moments, at, at, added, arena, err));
    TRY(ARENA_NEW(arena, level_starts, given->n_categories + 1, err));
    for (size_t c = 0; c <= given->n_categories; c++)
        level_starts[c] = given->level_starts[c] + (uint32_t)added;
    for (size_t j = 0; j < added; j++) {
        size_t category = encoding->columns[j].category;
        TRY(names[at + j] =
                column_name(shape, category, j % (1 + means_per_category(shape)), arena, err));
        source_of[at + j] = given->source_of[given->level_starts[category]];
        moments[at + j].count = SIZE_MAX; /* none is ever missing */
    }
    layout->names = (Names){names, layout->width};
    layout->source_of = source_of;
    layout->moments = moments;
    layout->level_starts = level_starts;
    encoding->layout = layout;
    return true;
}

bool target_encoding_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena,
                          TargetEncoding *out, Error *err)
{
    const Layout *layout = shape->layout;
    const double *values;
    EncodedCategory *columns;
    TRY(BUNDLE_GET(arrays, array_name, values, stored_count(shape), err));
    TRY(ARENA_NEW(arena, columns, target_encoding_width(shape), err));
    *out = (TargetEncoding){layout, 0, columns};
    for (size_t c = 0; c < layout->n_categories; c++) {
        for (size_t j = 0; is_encoded(layout, c) && j <= means_per_category(shape); j++) {
            columns[out->count++] = (EncodedCategory){c, values};
            values += layout_levels(layout, c);
        }
    }
    return out->count == 0 || extend_layout(shape, out, arena, err);
}

bool target_encoding_apply(const TargetEncoding *encoding, const Features *x, Rows rows,
                           Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    const double **numbers;
    const uint32_t **codes;
    TRY(ARENA_NEW(arena, numbers, encoding->layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        numbers[j] = x->numbers[j] + rows.first;
    for (size_t c = 0; c < layout->n_categories; c++)
        codes[c] = x->codes[c] + rows.first;
    for (size_t j = 0; j < encoding->count; j++) {
        const uint32_t *levels = codes[encoding->columns[j].category];
        double *column;
        TRY(ARENA_NEW(arena, column, rows.count, err));
        for (size_t row = 0; row < rows.count; row++)
            column[row] = levels[row] == NO_CODE ? 0 : encoding->columns[j].by_level[levels[row]];
        numbers[layout->n_numbers + j] = column;
    }
    *out = (Features){encoding->layout, rows.count, numbers, .codes = codes, .words = x->words};
    if (layout->n_words > 0)
        out->words.starts += rows.first;
    return true;
}

OnnxFeatures target_encoding_onnx(const TargetEncoding *encoding, OnnxGraph *g,
                                  const OnnxFeatures *x)
{
    OnnxValue numbers = x->numbers;
    for (size_t j = 0; j < encoding->count; j++) {
        EncodedCategory column = encoding->columns[j];
        numbers =
            onnx_append(g, numbers, onnx_by_level(g, x, column.category, column.by_level, 1, 0));
    }
    return (OnnxFeatures){encoding->layout, numbers, x->codes};
}

/* The training rows of one category. */
typedef struct {
    size_t rows, n_levels;
    const uint32_t *levels;
    const uint8_t *folds;
    const double *weights;
} CategoryRows;

typedef struct {
    double weight, sum;
} LevelSums;

static double weight_at(const CategoryRows *category, size_t row)
{
    return category->weights ? category->weights[row] : 1;
}

/* The ratio of the variance within levels to that between them, by the method of moments. */
static double prior_rows(const LevelSums *totals, size_t n_levels, double weight, double squares)
{
    double between = 0, present = 0;
    for (size_t level = 0; level < n_levels; level++) {
        if (totals[level].weight > 0) {
            between += totals[level].sum * totals[level].sum / totals[level].weight;
            present++;
        }
    }
    double within = (squares - between) / fmax(weight - present, 1);
    double of_levels = (between - present * within) / weight;
    return of_levels > 0 ? CLAMP(within / of_levels, MIN_PRIOR_ROWS, MAX_PRIOR_ROWS)
                         : MAX_PRIOR_ROWS;
}

/* `values` has each row's target, and receives its cross-fitted mean less the overall mean. */
static bool fit_means(const CategoryRows *category, double *values, double *by_level, Error *err)
{
    g_auto(Arena) arena = {0};
    LevelSums *totals, *of_folds;
    TRY(ARENA_NEW(&arena, totals, category->n_levels, err));
    TRY(ARENA_NEW(&arena, of_folds, category->n_levels * FOLDS, err));
    double weight = 0, mean = 0, squares = 0;
    for (size_t row = 0; row < category->rows; row++) {
        weight += weight_at(category, row);
        mean += weight_at(category, row) * values[row];
    }
    mean /= weight;
    for (size_t row = 0; row < category->rows; row++) {
        double w = weight_at(category, row), residual = values[row] - mean;
        LevelSums *total = &totals[category->levels[row]];
        LevelSums *fold = &of_folds[category->levels[row] * FOLDS + category->folds[row]];
        *total = (LevelSums){total->weight + w, total->sum + w * residual};
        *fold = (LevelSums){fold->weight + w, fold->sum + w * residual};
        squares += w * residual * residual;
    }
    double prior = prior_rows(totals, category->n_levels, weight, squares);
    for (size_t level = 0; level < category->n_levels; level++)
        by_level[level] = totals[level].sum / (totals[level].weight + prior);
    for (size_t row = 0; row < category->rows; row++) {
        LevelSums total = totals[category->levels[row]];
        LevelSums fold = of_folds[category->levels[row] * FOLDS + category->folds[row]];
        values[row] = (total.sum - fold.sum) / (fmax(total.weight - fold.weight, 0) + prior);
    }
    return true;
}

/* A training row does not count itself, just as a later row will not have been counted. */
static void fit_frequencies(const CategoryRows *category, double *values, double *by_level)
{
    for (size_t row = 0; row < category->rows; row++)
        by_level[category->levels[row]]++;
    for (size_t row = 0; row < category->rows; row++)
        values[row] = by_level[category->levels[row]] - 1;
}

bool target_encoding_fit(const Problem *problem, const double *targets, const double *weights,
                         Bundle *arrays, Arena *arena, TargetEncoding *out, Features *x, Error *err)
{
    const ProblemShape *shape = &problem->shape;
    size_t rows = problem->x.rows, n_means = means_per_category(shape);
    double *by_level;
    uint8_t *folds;
    TRY(BUNDLE_ADD(arrays, array_name, by_level, stored_count(shape), err));
    TRY(target_encoding_open(shape, arrays, arena, out, err));
    TRY(target_encoding_apply(out, &problem->x, (Rows){0, rows}, arena, x, err));
    TRY(ARENA_NEW(arena, folds, out->count > 0 ? rows : 0, err));

    Rng rng = rng_stream(problem->seed, UINT32_MAX);
    for (size_t row = 0; out->count > 0 && row < rows; row++)
        folds[row] = (uint8_t)rng_below(&rng, FOLDS);
    for (size_t j = 0; j < out->count; j++) {
        size_t c = out->columns[j].category, column = j % (1 + n_means);
        CategoryRows category = {rows, layout_levels(shape->layout, c), problem->x.codes[c], folds,
                                 weights};
        double *values = (double *)x->numbers[shape->layout->n_numbers + j];
        TRY(progress_check(problem->progress, err));
        if (column == 0) {
            fit_frequencies(&category, values, by_level);
        } else {
            for (size_t row = 0; row < rows; row++)
                values[row] = n_means > 1 ? targets[row] == (double)(column - 1) : targets[row];
            TRY(fit_means(&category, values, by_level, err));
        }
        by_level += category.n_levels;
    }
    return true;
}

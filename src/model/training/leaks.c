/* Finds target leaks. A column leaks the target if rows that are neighbours in it nearly always
 * have the same y. So sort the rows by the column, and average the disagreement in y between
 * neighbours. That is smallest when the rows are sorted by y itself, and largest in random order. A
 * leak is close to the smallest. This fits no model, so it works for any type of column and any
 * shape of relation. */
#include "diagnostics.h"

#include "fitd/base/pool.h"
#include "fitd/base/remedy.h"
#include "fitd/math/rng.h"
#include "fitd/math/sort.h"
#include "model/examples/roles.h"

enum { MIN_ROWS = 30, MAX_ROWS = 5000, MIN_GROUP_ROWS = 10 };

/* The largest disagreement that counts as a leak, on a scale from 0 (sorted by y) to 1 (random
 * order). For classes it allows about 1% of exceptions. For numbers it means an R² of 0.99. */
#define MAX_CLASS_DISAGREEMENT 0.04
#define MAX_NUMBER_DISAGREEMENT 0.01

/* A column can also leak by which of its cells are missing. It leaks a class if nearly all the
 * missing rows, or nearly all the others, are of that class and include most of it. It leaks a
 * number if being missing explains nearly all the variance. */
#define NEARLY_ALL 0.97
#define MIN_EXPLAINED_VARIANCE 0.9
#define MAX_CLASS_FRACTION 0.6 /* a class with a larger fraction of the rows is not tested */

typedef enum { LEAK_NONE, LEAK_BY_VALUE, LEAK_BY_MISSINGNESS } Leak;

typedef struct {
    const Table *features;
    size_t n_classes; /* 0 for numbers */
    uint32_t *rows; /* a sample in random order, so that the order of ties carries no information */
    size_t count;
    double *y; /* of the sample: class numbers, or standardised targets */
    /* The mean disagreement of neighbours, when sorted by y and in random order. */
    double best, at_random;
    Leak *leaks;
} LeakSearch;

static double disagreement(const LeakSearch *search, uint32_t a, uint32_t b)
{
    double difference = search->y[a] - search->y[b];
    return search->n_classes > 0 ? difference != 0 : difference * difference;
}

/* The mean disagreement of neighbours, with the rows sorted by `keys`. Levels have no order, so for
 * levels only rows of the same level are neighbours. The result is NaN if there are too few
 * neighbours. */
static bool mean_disagreement(const LeakSearch *search, const double *keys, bool are_levels,
                              double *out, Error *err)
{
    uint32_t order[MAX_ROWS];
    TRY(sort_order(keys, search->count, order, err));
    double sum = 0;
    size_t pairs = 0;
    for (size_t i = 1; i < search->count; i++) {
        if (are_levels && keys[order[i]] != keys[order[i - 1]])
            continue;
        sum += disagreement(search, order[i], order[i - 1]);
        pairs++;
    }
    *out = 2 * pairs > search->count ? sum / (double)pairs : NAN;
    return true;
}

static bool missingness_leaks_class(const LeakSearch *search, const Column *column)
{
    double counts[2][MAX_CLASSES] = {0}, sizes[2] = {0};
    for (size_t i = 0; i < search->count; i++) {
        bool present = column_is_present(column, search->rows[i]);
        counts[present][(size_t)search->y[i]]++;
        sizes[present]++;
    }
    for (size_t c = 0; c < search->n_classes; c++) {
        double total = counts[0][c] + counts[1][c];
        if (total > MAX_CLASS_FRACTION * (double)search->count)
            continue;
        for (int side = 0; side < 2; side++)
            if (counts[side][c] >= fmax(MIN_GROUP_ROWS, fmax(NEARLY_ALL * sizes[side], total / 2)))
                return true;
    }
    return false;
}

static bool missingness_leaks_number(const LeakSearch *search, const Column *column)
{
    double missing = 0, sum = 0, count = (double)search->count;
    for (size_t i = 0; i < search->count; i++) {
        if (!column_is_present(column, search->rows[i])) {
            missing++;
            sum += search->y[i];
        }
    }
    return fmin(missing, count - missing) >= MIN_GROUP_ROWS &&
           sum * sum / (missing * (count - missing)) >= MIN_EXPLAINED_VARIANCE;
}

static bool examine_column(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const LeakSearch *search = context;
    const Column *column = &search->features->columns[index];
    if (search->n_classes > 0 ? missingness_leaks_class(search, column)
                              : missingness_leaks_number(search, column)) {
        search->leaks[index] = LEAK_BY_MISSINGNESS;
        return true;
    }
    bool are_levels = column->type == COLUMN_CATEGORY || column->type == COLUMN_TEXT;
    double keys[MAX_ROWS], mean;
    for (size_t i = 0; i < search->count; i++)
        keys[i] = are_levels ? column->codes[search->rows[i]] : column->numbers[search->rows[i]];
    TRY(mean_disagreement(search, keys, are_levels, &mean, err));

    double best = are_levels ? 0 : search->best;
    if (mean - best < (search->n_classes > 0 ? MAX_CLASS_DISAGREEMENT : MAX_NUMBER_DISAGREEMENT) *
                          (search->at_random - best))
        search->leaks[index] = LEAK_BY_VALUE;
    return true;
}

static bool draw_sample(const Examples *examples, uint64_t seed, Arena *arena, LeakSearch *search,
                        Error *err)
{
    size_t total = examples->features->rows;
    search->count = MIN(total, MAX_ROWS);
    TRY(ARENA_NEW(arena, search->rows, search->count, err));
    TRY(ARENA_NEW(arena, search->y, search->count, err));
    for (size_t i = 0; i < search->count; i++)
        search->rows[i] = (uint32_t)(i * total / search->count);
    Rng rng = rng_stream(seed, 0);
    rng_shuffle(&rng, search->rows, search->count);

    for (size_t i = 0; i < search->count; i++)
        search->y[i] = examples->labels ? examples->labels[search->rows[i]]
                                        : examples->targets[search->rows[i]];
    Moments moments = moments_of(search->y, search->count);
    if (!examples->labels && moments.deviation > 0)
        dense_kernels()->affine(search->y, search->count,
                                (Affine){0, moments.mean, 1 / moments.deviation}, search->y);
    return true;
}

static void warn_of_leak(const char *column, Leak leak, const char *target, Warnings *warnings)
{
    bool by_missingness = leak == LEAK_BY_MISSINGNESS;
    g_autofree char *label = g_strdup_printf("Train without %s", column);
    suggest(warn(warnings, "target_leak",
                 "%scolumn \"%s\" %sgives the target \"%s\" away almost by itself; if it is filled "
                 "in only once the outcome is known, that is a leak: put it in exclude",
                 by_missingness ? "whether " : "", column, by_missingness ? "is empty " : "",
                 target),
            REMEDY(label, list_option("exclude", ((Names){&column, 1}))));
}

bool find_leaks(const Examples *examples, uint64_t seed, Arena *results, Names *out,
                Warnings *warnings, Error *err)
{
    /* A single feature was clearly chosen because it predicts the target. */
    const Table *features = examples->features;
    *out = (Names){0};
    if (features->rows < MIN_ROWS || features->width == 1)
        return true;

    g_auto(Arena) arena = {0};
    LeakSearch search = {.features = features, .n_classes = examples->classes.names.count};
    TRY(ARENA_NEW(&arena, search.leaks, features->width, err));
    TRY(draw_sample(examples, seed, &arena, &search, err));
    TRY(mean_disagreement(&search, search.y, false, &search.best, err));
    for (uint32_t i = 1; i < search.count; i++)
        search.at_random += disagreement(&search, i, i - 1) / (double)(search.count - 1);

    /* If only a few rows differ from the rest, some column will separate them by chance. */
    if (search.at_random < MIN_GROUP_ROWS * search.best / 2)
        return true;
    TRY(parallel_for(features->width, examine_column, &search, err));

    const char **names;
    TRY(ARENA_NEW(results, names, features->width, err));
    for (size_t c = 0; c < features->width; c++) {
        if (search.leaks[c] == LEAK_NONE)
            continue;
        warn_of_leak(features->columns[c].name, search.leaks[c], examples->target, warnings);
        names[out->count++] = features->columns[c].name;
    }
    out->items = names;
    return true;
}

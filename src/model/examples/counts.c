/* Three kinds of evidence, the strongest first:
 *
 *  - The name, such as "species" or "units_sold".
 *  - The features. Their means move steadily with a count, and jump about from class to class.
 *  - The frequencies. Those of a count rise to one peak and trail off, as Poisson's do. */
#include "counts.h"

#include "fitd/algo/sample.h"
#include "model/validation/significance.h"
#include "name_hints.h"
#include "partition.h"

enum {
    MAX_ROWS = 5000,
    MAX_FEATURES = 200,
    MAX_PLAIN_CLASSES = 3, /* with so few values, classification suits counts too */
    MAX_RATINGS = 5,       /* a rating scale with so few steps is treated as classes */
    THIN_TAIL = 4,         /* the last value is rarer than the commonest by this factor */
    MIN_F_STATISTIC = 4,   /* a feature's F statistic, above which its means differ */
};

/* Thresholds for the linear fraction: how much of the features' variance between the target's
 * values a straight line explains. */
#define MAX_UNORDERED_FRACTION 0.5
#define MIN_ORDERED_FRACTION 0.85

static bool has_one_peak_and_a_tail(const Partition *values)
{
    size_t peak = 0, last = values->count - 1;
    for (size_t v = 0; v <= last; v++)
        peak = values->sizes[v] > values->sizes[peak] ? v : peak;
    for (size_t v = 0; v < last; v++) {
        double a = values->sizes[v], b = values->sizes[v + 1];
        if (is_significant(v < peak ? a - b : b - a, sqrt(a + b)))
            return false;
    }
    return values->sizes[last] * THIN_TAIL < values->sizes[peak];
}

/* Sums of squares between the target's values, less what chance puts there, in units of each
 * feature's variance. */
typedef struct {
    double linear, total;
} SumsOfSquares;

static bool add_variation(const Partition *values, double *feature, size_t rows, SumsOfSquares *sum,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    Moments moments = moments_of(feature, rows);
    double *means, within, n = (double)partition_rows_in_groups_of(values, 1), mean = 0,
                           mean_rank = 0;
    for (size_t row = 0; row < rows; row++)
        feature[row] = isnan(feature[row]) ? 0 : (feature[row] - moments.mean) / moments.deviation;
    TRY(partition_means(values, feature, rows, &arena, &means, &within, err));
    for (size_t v = 0; v < values->count; v++) {
        mean += means[v] * values->sizes[v] / n;
        mean_rank += (double)v * values->sizes[v] / n;
    }
    double between = 0, products = 0, squares = 0, freedom = (double)values->count - 1;
    for (size_t v = 0; v < values->count; v++) {
        between += values->sizes[v] * pow(means[v] - mean, 2);
        products += values->sizes[v] * (means[v] - mean) * ((double)v - mean_rank);
        squares += values->sizes[v] * pow((double)v - mean_rank, 2);
    }
    if (between > MIN_F_STATISTIC * freedom * within) {
        sum->linear += products * products / squares - within;
        sum->total += between - freedom * within;
    }
    return true;
}

/* The result is NaN if no feature's mean differs between the values. */
static bool find_linear_fraction(const Table *table, const ColumnRoles *roles, Sample sample,
                                 const Partition *values, double *out, Error *err)
{
    SumsOfSquares sum = {0};
    for (size_t i = 0; i < MIN(roles->n_features, MAX_FEATURES); i++) {
        g_auto(Arena) arena = {0};
        const Column *column = &table->columns[roles->features[i]];
        double *feature;
        if (column->type != COLUMN_NUMBER)
            continue;
        TRY(feature = arena_gather(&arena, column->numbers, sizeof *feature, sample.rows,
                                   sample.count, err));
        TRY(add_variation(values, feature, sample.count, &sum, err));
    }
    *out = sum.linear / sum.total;
    return true;
}

bool guess_count_or_classes(const Table *table, const ColumnRoles *roles, TaskGuess *out,
                            Error *err)
{
    const Column *target = &table->columns[roles->target];
    bool named_class = name_suggests(target->name, HINT_CLASS);
    if (named_class || name_suggests(target->name, HINT_QUANTITY)) {
        *out = (TaskGuess){.is_count = !named_class, .confident = named_class};
        return true;
    }

    g_auto(Arena) arena = {0};
    Sample sample;
    Partition values;
    double *numbers, linear;
    TRY(sample_evenly(table->rows, MAX_ROWS, &arena, &sample, err));
    TRY(numbers =
            arena_gather(&arena, target->numbers, sizeof *numbers, sample.rows, sample.count, err));
    TRY(partition_by_numbers(numbers, sample.count, &arena, &values, err));
    *out = (TaskGuess){.confident = true};
    if (values.count <= MAX_PLAIN_CLASSES)
        return true;
    TRY(find_linear_fraction(table, roles, sample, &values, &linear, err));
    bool tails = has_one_peak_and_a_tail(&values);
    if (linear < MAX_UNORDERED_FRACTION)
        out->confident = !tails;
    else
        *out = (TaskGuess){
            .is_count = tails || (linear > MIN_ORDERED_FRACTION && values.count > MAX_RATINGS)};
    return true;
}

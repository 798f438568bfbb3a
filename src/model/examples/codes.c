/* The mean of y changes gradually along a quantity. Along a code it jumps, so that neighbouring
 * values differ as much as any two do. Von Neumann's ratio (1941) measures that. It is half the
 * mean square of successive differences, divided by the variance: about 1 for codes, and near 0 for
 * a smooth curve. */
#include "codes.h"

#include "fitd/algo/sample.h"
#include "fitd/table/derive.h"
#include "model/classes.h"
#include "model/row_hashes.h"
#include "model/validation/significance.h"
#include "name_hints.h"
#include "partition.h"
#include "roles.h"

enum { MAX_ROWS = 5000, MIN_VALUES = 8, MIN_ROWS_PER_VALUE = 3 };

#define MIN_RATIO 0.5
#define WEAK_TREND 0.35
#define STRONG_TREND 0.6
#define MIN_JUMPING (1.0 / 3) /* the fraction of neighbours that must differ significantly */

static bool jumps(const Partition *values, const double *means, double variance)
{
    double rows = (double)partition_rows_in_groups_of(values, 1), mean = 0, spread = 0;
    for (size_t v = 0; v < values->count; v++)
        mean += means[v] * values->sizes[v] / rows;
    for (size_t v = 0; v < values->count; v++)
        spread += pow(means[v] - mean, 2) * values->sizes[v] / rows;

    double jumping = 0, squares = 0, weights = 0;
    for (size_t v = 1; v < values->count; v++) {
        double step = means[v] - means[v - 1];
        double weight = 1 / (1.0 / values->sizes[v] + 1.0 / values->sizes[v - 1]);
        jumping += is_significant(fabs(step), sqrt(variance / weight));
        squares += weight * step * step;
        weights += weight;
    }
    return jumping >= MIN_JUMPING * (double)(values->count - 1) &&
           squares / weights / 2 >= MIN_RATIO * spread;
}

/* Whether the means rise or fall with the column's values. Treating the column as a category would
 * hide such a trend from a model. */
static bool has_trend(const double *means, size_t count)
{
    Moments moments = moments_of(means, count);
    double n = (double)count, covariance = 0;
    for (size_t v = 0; v < count; v++)
        covariance += (means[v] - moments.mean) * ((double)v - (n - 1) / 2) / n;
    double correlation = covariance / moments.deviation / sqrt((n * n - 1) / 12);
    return fabs(correlation) > STRONG_TREND ||
           (fabs(correlation) > WEAK_TREND && is_significant(fabs(correlation), 1 / sqrt(n - 1)));
}

/* `out` receives the number of the column's distinct values if it is a code, and otherwise 0. */
static bool test_column(const Column *column, const double *y, Sample sample, size_t *out,
                        Error *err)
{
    g_auto(Arena) arena = {0};
    const double *x, *sampled_y;
    double *means, variance;
    Partition values;
    *out = 0;
    TRY(x = arena_gather(&arena, column->numbers, sizeof *x, sample.rows, sample.count, err));
    TRY(partition_by_numbers(x, sample.count, &arena, &values, err));
    if (values.count < MIN_VALUES ||
        values.count * MIN_ROWS_PER_VALUE > partition_rows_in_groups_of(&values, 1))
        return true;
    TRY(sampled_y = arena_gather(&arena, y, sizeof *y, sample.rows, sample.count, err));
    TRY(partition_means(&values, sampled_y, sample.count, &arena, &means, &variance, err));
    if (jumps(&values, means, variance) && !has_trend(means, values.count))
        *out = values.count;
    return true;
}

/* Removes duplicate rows from the sample, because they would look like independent rows that
 * agree. */
static bool drop_duplicates(const Table *table, const bool *candidates, const double *y,
                            Sample *sample, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) selected = NULL, sampled = NULL;
    size_t *columns, width = 0, kept = 0;
    uint64_t *hashes;
    Partition duplicates;
    TRY(ARENA_NEW(&arena, columns, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        if (candidates[c])
            columns[width++] = c;
    TRY(table_select(table, columns, width, &selected, err));
    TRY(table_take(selected, sample->rows, sample->count, &sampled, err));
    TRY(hash_rows(sampled, &arena, &hashes, err));
    for (size_t i = 0; i < sample->count; i++)
        hashes[i] = hash_combine(hashes[i], g_double_hash(&y[sample->rows[i]]));
    TRY(partition_by_hashes(hashes, sample->count, &arena, &duplicates, err));
    for (size_t i = 0; i < sample->count; i++)
        if (--duplicates.sizes[duplicates.of_row[i]] == 0)
            sample->rows[kept++] = sample->rows[i];
    sample->count = kept;
    return true;
}

/* Classes have no mean, so this replaces y by whether each row is of the commonest class. */
static bool indicate_commonest(const double **y, size_t rows, Arena *arena, Error *err)
{
    size_t counts[MAX_CLASSES] = {0}, commonest = 0;
    double *indicators;
    TRY(ARENA_NEW(arena, indicators, rows, err));
    for (size_t row = 0; row < rows; row++)
        if (++counts[(size_t)(*y)[row]] > counts[commonest])
            commonest = (size_t)(*y)[row];
    for (size_t row = 0; row < rows; row++)
        indicators[row] = (*y)[row] == (double)commonest;
    *y = indicators;
    return true;
}

static bool could_be_code(const Column *column, size_t rows)
{
    return column->type == COLUMN_NUMBER && !column_type_is_declared(column) &&
           column_has_bare_numbers(column) && column_is_whole(column, rows) &&
           !name_suggests(column->name, HINT_QUANTITY);
}

bool codes_find(const Table *table, const bool *candidates, const double *y, bool are_classes,
                size_t *codes, size_t *count, Error *err)
{
    g_auto(Arena) arena = {0};
    Sample sample, distinct = {0};
    size_t *values;
    TRY(ARENA_NEW(&arena, values, table->width, err));
    TRY(sample_evenly(table->rows, MAX_ROWS, &arena, &sample, err));
    TRY(!are_classes || indicate_commonest(&y, table->rows, &arena, err));

    *count = 0;
    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        if (candidates[c] && could_be_code(column, table->rows))
            TRY(test_column(column, y, sample, &values[c], err));
        if (values[c] == 0)
            continue;
        if (!distinct.rows) /* most tables never get here */
            TRY(sample_evenly(table->rows, MAX_ROWS, &arena, &distinct, err) &&
                drop_duplicates(table, candidates, y, &distinct, err));
        TRY(test_column(column, y, distinct, &values[c], err));
        if (values[c] == 0)
            continue;
        size_t position = (*count)++;
        for (; position > 0 && values[codes[position - 1]] < values[c]; position--)
            codes[position] = codes[position - 1];
        codes[position] = c;
    }
    return true;
}

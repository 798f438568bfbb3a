/* Equal rows are not always duplicates. In a table of two yes/no columns every row equals many
 * others, and so will every future row, so validation must let the model see them. Duplicates are
 * told apart by probability. If the columns are independent, a row is expected to equal n times the
 * product of its values' frequencies other rows. That gives the expected number of unique rows, and
 * a table with clearly fewer has duplicates.
 *
 * Rows are matched by their features alone. Matching by y too would hold out all the "yes" rows
 * with some features at once, and train on the "no" rows with the same features. */
#include "duplicates.h"

#include "fitd/base/number.h"
#include "fitd/math/sort.h"
#include "fitd/table/tags.h"
#include "model/examples/roles.h"
#include "model/row_hashes.h"
#include "significance.h"

/* Correlated columns give more equal rows than independent ones, so this factor is allowed. */
#define CORRELATION_ALLOWANCE 2.0

/* A sentence, or a number this long, repeats far less by chance than its count suggests. */
enum { PRECISE_LENGTH = 6 };
#define PRECISE_DISCOUNT 0.01

#define MIN_AGREEING 0.95
#define NEGLIGIBLE 1e-6

static bool is_prose(const Column *column)
{
    return column->type == COLUMN_TEXT && !column_tag_separator(column);
}

static bool is_precise(const Column *column, size_t row)
{
    char text[NUMBER_TEXT_SIZE];
    if (column->levels)
        return is_prose(column);
    return column->type == COLUMN_NUMBER && !column_is_time_of_day(column) &&
           !isnan(column->numbers[row]) &&
           number_format(column->numbers[row], text) >= PRECISE_LENGTH;
}

/* Multiplies each row's expected number of equal rows by the frequency of its value in this
 * column. */
static bool apply_frequencies(const Column *column, size_t rows, double *expected_matches,
                              bool *any_left, Error *err)
{
    g_auto(Arena) arena = {0};
    Partition values;
    TRY(partition_by_column(column, rows, &arena, &values, err));
    size_t missing = rows - partition_rows_in_groups_of(&values, 1);
    *any_left = false;
    for (size_t row = 0; row < rows; row++) {
        size_t count = values.of_row[row] == NO_CODE ? missing : values.sizes[values.of_row[row]];
        expected_matches[row] *= (double)count / (double)rows;
        if (expected_matches[row] > NEGLIGIBLE && count < MANY_ROWS && is_precise(column, row))
            expected_matches[row] *= PRECISE_DISCOUNT;
        *any_left |= expected_matches[row] > NEGLIGIBLE;
    }
    return true;
}

static bool estimate_matches(const Table *features, double *expected_matches, Error *err)
{
    bool any_left = true;
    for (size_t row = 0; row < features->rows; row++)
        expected_matches[row] = (double)features->rows;
    for (size_t c = 0; c < features->width && any_left; c++)
        TRY(apply_frequencies(&features->columns[c], features->rows, expected_matches, &any_left,
                              err));
    return true;
}

static bool has_too_few_unique_rows(const Partition *equal, const double *expected_matches,
                                    size_t rows)
{
    double expected = 0, variance = 0;
    for (size_t row = 0; row < rows; row++) {
        double p_unique = exp(-CORRELATION_ALLOWANCE * expected_matches[row]);
        expected += p_unique;
        variance += 2 * p_unique * (1 - p_unique); /* rows stop being unique in pairs */
    }
    return is_significant(expected - (double)(rows - partition_rows_in_groups_of(equal, 2)),
                          sqrt(variance));
}

/* Removes from the partition the large groups of equal rows, because such rows will recur in future
 * data. A large group stays if its values are rare and its y is constant, as after oversampling.
 * `agreeing` receives the fraction of the repeated rows whose group has a constant y. */
static bool ungroup_common_rows(Partition *equal, const double *expected_matches, const double *y,
                                size_t rows, double *agreeing, Error *err)
{
    enum {
        MAX_GROUP_DIVISOR = 20
    }; /* duplicates of one row are at most a twentieth of the table */
    g_auto(Arena) arena = {0};
    uint64_t *keys;
    bool *varies;
    TRY(ARENA_NEW(&arena, keys, equal->count, err) && ARENA_NEW(&arena, varies, equal->count, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row];
        varies[group] |= keys[group] != 0 && keys[group] != sort_key(y[row]);
        keys[group] = sort_key(y[row]);
    }
    size_t agree = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row], size = equal->sizes[group];
        agree += size > 1 && !varies[group];
        if (size >= MANY_ROWS &&
            (varies[group] || expected_matches[row] >= 1 || size > rows / MAX_GROUP_DIVISOR))
            equal->of_row[row] = NO_CODE;
    }
    *agreeing = (double)agree / (double)partition_rows_in_groups_of(equal, 2);
    return true;
}

static bool group_equal_rows(const Table *table, const uint64_t *hashes, const double *y,
                             double min_agreeing, Arena *arena, Partition *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t rows = table->rows;
    double *expected_matches, agreeing;
    Partition equal;
    TRY(partition_by_hashes(hashes, rows, arena, &equal, err));
    if (equal.count == rows || equal.count * MANY_ROWS <= rows)
        return true;
    TRY(ARENA_NEW(&scratch, expected_matches, rows, err) &&
        estimate_matches(table, expected_matches, err));
    if (!has_too_few_unique_rows(&equal, expected_matches, rows))
        return true;
    TRY(ungroup_common_rows(&equal, expected_matches, y, rows, &agreeing, err));
    if (agreeing >= min_agreeing)
        *out = equal;
    return true;
}

/* A date, a counter, or a label that stays the same for long runs of rows. */
static bool could_be_bookkeeping(const Column *column, size_t rows)
{
    if (!column->levels)
        return column->type == COLUMN_DATE || numbers_are_sorted(column->numbers, rows);
    size_t changes = 0;
    for (size_t row = 1; row < rows && changes <= column->levels->count; row++)
        changes += column->codes[row] != column->codes[row - 1];
    return changes <= column->levels->count && column->levels->count * MANY_ROWS <= rows;
}

static bool is_in_subset(const Column *column, size_t rows, ColumnSubset subset)
{
    if (subset == SUBSET_WITHOUT_BOOKKEEPING)
        return !could_be_bookkeeping(column, rows);
    return is_prose(column) || (column->type == COLUMN_NUMBER && !column_is_whole(column, rows));
}

bool duplicates_find(const Table *features, ColumnSubset subset, const uint64_t *hashes,
                     const double *y, Arena *arena, Partition *out, Error *err)
{
    *out = (Partition){0};
    if (subset == SUBSET_ALL)
        return group_equal_rows(features, hashes, y, 0, arena, out, err);

    g_auto(Arena) scratch = {0};
    g_autoptr(Table) selected = NULL;
    size_t *columns, count = 0;
    uint64_t *selected_hashes;
    TRY(ARENA_NEW(&scratch, columns, features->width, err));
    for (size_t c = 0; c < features->width; c++)
        if (is_in_subset(&features->columns[c], features->rows, subset))
            columns[count++] = c;
    if (count == 0 || count == features->width)
        return true;
    TRY(table_select(features, columns, count, &selected, err));
    TRY(hash_rows(selected, &scratch, &selected_hashes, err));
    return group_equal_rows(selected, selected_hashes, y, MIN_AGREEING, arena, out, err);
}

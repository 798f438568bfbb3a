/* Equal rows are not always duplicates. In a table of two yes/no columns every row equals many
 * others, and so will every future row, so validation must let the model see them. Duplicates are
 * told apart by probability. If the columns are independent, a row is expected to equal n times the
 * product of its values' frequencies other rows. That gives the expected number of unique rows, and
 * a table with clearly fewer has duplicates.
 *
 * Rows are matched by their features alone. Matching by y too would hold out all the "yes" rows
 * with some features at once, and train on the "no" rows with the same features. */
#include "copies.h"

#include "fitd/base/number.h"
#include "fitd/math/sort.h"
#include "model/examples/roles.h"
#include "model/row_hashes.h"
#include "significance.h"

/* Correlated columns give more equal rows than independent ones, so this factor is allowed. */
#define ALLOWANCE 2.0

/* A sentence, or a number this long, repeats far less by chance than its count suggests. */
enum { PRECISE_LENGTH = 6 };
#define PRECISE_DISCOUNT 0.01

#define MIN_AGREEING 0.95
#define NEGLIGIBLE 1e-6

static bool is_precise(const Column *column, size_t row)
{
    char text[NUMBER_TEXT_SIZE];
    if (column->levels)
        return column->type == COLUMN_TEXT;
    return column->type == COLUMN_NUMBER && !isnan(column->numbers[row]) &&
           number_format(column->numbers[row], text) >= PRECISE_LENGTH;
}

/* Multiplies each row's expected number of equal rows by the frequency of its value in this
 * column. */
static bool weigh_column(const Column *column, size_t rows, double *equals, bool *any_left,
                         Error *err)
{
    g_auto(Arena) arena = {0};
    Partition values;
    TRY(partition_by_column(column, rows, &arena, &values, err));
    size_t gaps = rows - partition_rows_from(&values, 1);
    *any_left = false;
    for (size_t row = 0; row < rows; row++) {
        size_t count = values.of_row[row] == NO_CODE ? gaps : values.sizes[values.of_row[row]];
        equals[row] *= (double)count / (double)rows;
        if (equals[row] > NEGLIGIBLE && count < MANY_ROWS && is_precise(column, row))
            equals[row] *= PRECISE_DISCOUNT;
        *any_left |= equals[row] > NEGLIGIBLE;
    }
    return true;
}

static bool expect_equals(const Table *features, double *equals, Error *err)
{
    bool any_left = true;
    for (size_t row = 0; row < features->rows; row++)
        equals[row] = (double)features->rows;
    for (size_t c = 0; c < features->width && any_left; c++)
        TRY(weigh_column(&features->columns[c], features->rows, equals, &any_left, err));
    return true;
}

static bool has_too_few_single_rows(const Partition *equal, const double *equals, size_t rows)
{
    double expected = 0, variance = 0;
    for (size_t row = 0; row < rows; row++) {
        double alone = exp(-ALLOWANCE * equals[row]);
        expected += alone;
        variance += 2 * alone * (1 - alone); /* rows stop being unique in pairs */
    }
    return is_significant(expected - (double)(rows - partition_rows_from(equal, 2)),
                          sqrt(variance));
}

/* Removes from the partition the large groups of equal rows, because such rows will recur in future
 * data. A large group stays if its values are rare and its y is constant, as after oversampling.
 * `agreeing` receives the fraction of the repeated rows whose group has a constant y. */
static bool release_common_rows(Partition *equal, const double *equals, const double *answers,
                                size_t rows, double *agreeing, Error *err)
{
    enum { MAX_PART = 20 }; /* duplicates of one row are at most a twentieth of the table */
    g_auto(Arena) arena = {0};
    uint64_t *keys;
    bool *varies;
    TRY(ARENA_NEW(&arena, keys, equal->count, err) && ARENA_NEW(&arena, varies, equal->count, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row];
        varies[group] |= keys[group] != 0 && keys[group] != sort_key(answers[row]);
        keys[group] = sort_key(answers[row]);
    }
    size_t agree = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row], size = equal->sizes[group];
        agree += size > 1 && !varies[group];
        if (size >= MANY_ROWS && (varies[group] || equals[row] >= 1 || size > rows / MAX_PART))
            equal->of_row[row] = NO_CODE;
    }
    *agreeing = (double)agree / (double)partition_rows_from(equal, 2);
    return true;
}

static bool group_equal_rows(const Table *table, const uint64_t *hashes, const double *answers,
                             double min_agreeing, Arena *arena, Partition *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t rows = table->rows;
    double *equals, agreeing;
    Partition equal;
    TRY(partition_by_hashes(hashes, rows, arena, &equal, err));
    if (equal.count == rows || equal.count * MANY_ROWS <= rows)
        return true;
    TRY(ARENA_NEW(&scratch, equals, rows, err) && expect_equals(table, equals, err));
    if (!has_too_few_single_rows(&equal, equals, rows))
        return true;
    TRY(release_common_rows(&equal, equals, answers, rows, &agreeing, err));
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

static bool is_in_subset(const Column *column, size_t rows, ColumnSubset view)
{
    if (view == SUBSET_WITHOUT_BOOKKEEPING)
        return !could_be_bookkeeping(column, rows);
    return column->type == COLUMN_TEXT ||
           (column->type == COLUMN_NUMBER && !column_is_whole(column, rows));
}

bool copies_find(const Table *features, ColumnSubset view, const uint64_t *hashes,
                 const double *answers, Arena *arena, Partition *out, Error *err)
{
    *out = (Partition){0};
    if (view == SUBSET_ALL)
        return group_equal_rows(features, hashes, answers, 0, arena, out, err);

    g_auto(Arena) scratch = {0};
    g_autoptr(Table) seen = NULL;
    size_t *columns, count = 0;
    uint64_t *seen_hashes;
    TRY(ARENA_NEW(&scratch, columns, features->width, err));
    for (size_t c = 0; c < features->width; c++)
        if (is_in_subset(&features->columns[c], features->rows, view))
            columns[count++] = c;
    if (count == 0 || count == features->width)
        return true;
    TRY(table_select(features, columns, count, &seen, err));
    TRY(hash_rows(seen, &scratch, &seen_hashes, err));
    return group_equal_rows(seen, seen_hashes, answers, MIN_AGREEING, arena, out, err);
}

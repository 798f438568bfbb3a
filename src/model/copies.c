/* In a table of two yes/no columns every row has equals, and so will every later row, so validation
 * must let the model see them. Copies are told from such rows by chance: if the columns are
 * independent, a row can expect n times the product of its values' frequencies in equals. From that
 * follows how many rows should have none. A table with clearly fewer has copies.
 *
 * Rows are matched by their features alone. Matching by the answer too would hold out all the yeses
 * of a kind of row at once, and train on its noes. */
#include "copies.h"

#include "fitd/base/number.h"
#include "fitd/math/sort.h"
#include "row_hashes.h"
#include "significance.h"

/* Related columns give more equals than independent ones. */
#define ALLOWANCE 2.0

/* A sentence, or a number this long, repeats far less by chance than its count suggests. */
enum { PRECISE_LENGTH = 6 };
#define PRECISE_DISCOUNT 0.01

#define NEGLIGIBLE 1e-6

static bool is_precise(const Column *column, size_t row)
{
    char text[NUMBER_TEXT_SIZE];
    if (column->levels)
        return column->type == COLUMN_TEXT;
    return column->type == COLUMN_NUMBER && !isnan(column->numbers[row]) &&
           number_format(column->numbers[row], text) >= PRECISE_LENGTH;
}

/* Multiplies each row's expected equals by the frequency of its value. */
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
        variance += 2 * alone * (1 - alone); /* rows cease to be alone in pairs */
    }
    return is_significant(expected - (double)(rows - partition_rows_from(equal, 2)),
                          sqrt(variance));
}

/* A kind of row with many equals will come again, unless it is rare in itself and always has the
 * same answer, as an oversampled row is. */
static bool release_common_rows(Partition *equal, const double *equals, const double *answers,
                                size_t rows, Error *err)
{
    enum { MAX_PART = 20 }; /* no copied row is over a twentieth of the table */
    g_auto(Arena) arena = {0};
    uint64_t *keys;
    bool *varies;
    TRY(ARENA_NEW(&arena, keys, equal->count, err) && ARENA_NEW(&arena, varies, equal->count, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row];
        varies[group] |= keys[group] != 0 && keys[group] != sort_key(answers[row]);
        keys[group] = sort_key(answers[row]);
    }
    for (size_t row = 0; row < rows; row++) {
        uint32_t group = equal->of_row[row], size = equal->sizes[group];
        if (size >= MANY_ROWS && (varies[group] || equals[row] >= 1 || size > rows / MAX_PART))
            equal->of_row[row] = NO_CODE;
    }
    return true;
}

bool copies_find(const Table *features, const uint64_t *hashes, const double *answers, Arena *arena,
                 Partition *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t rows = features->rows;
    double *equals;
    TRY(partition_by_hashes(hashes, rows, arena, out, err));
    if (out->count == rows)
        return true;
    TRY(ARENA_NEW(&scratch, equals, rows, err) && expect_equals(features, equals, err));
    if (out->count * MANY_ROWS > rows && has_too_few_single_rows(out, equals, rows))
        return release_common_rows(out, equals, answers, rows, err);
    memset(out->of_row, 0xFF, rows * sizeof *out->of_row);
    return true;
}

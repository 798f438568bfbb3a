#include "weight_column.h"

#include "fitd/base/number.h"
#include "roles.h"

/* The range of the largest weight. It is wide enough for any use, and narrow enough that products
 * of weights neither overflow nor vanish. */
#define MIN_LARGEST 1e-15
#define MAX_LARGEST 1e15

/* A weight below this fraction of the largest would be lost in their sum, and counts as 0. */
#define NEGLIGIBLE 1e-15

static bool refuse_weight(const Column *column, size_t row, const char *fault, Error *err)
{
    error_set(err, ERR_INVALID, "weight", 0, column->name,
              "the weight \"%.*s\" is %s in row %zu; give every row a number from 0 to %g",
              TEXT_EXCERPT(text_of(column->name)), fault, row + 1, MAX_LARGEST);
    return false;
}

/* One cell that is no number may have made the column a category, so its cells are parsed here. */
static bool read_weight(const Column *column, size_t row, double *out, Error *err)
{
    if (!column_is_present(column, row))
        return refuse_weight(column, row, "missing", err);
    if (column->type == COLUMN_DATE || column->type == COLUMN_BASKET)
        return refuse_weight(column, row, "not a number", err);
    if (column->type == COLUMN_NUMBER) {
        *out = column->numbers[row];
    } else {
        Text cell = dictionary_text(column->levels, column->codes[row]);
        if (!number_parse(cell.bytes, cell.length, out) || isnan(*out))
            return refuse_weight(column, row, "not a number", err);
    }
    return (*out >= 0 && *out <= MAX_LARGEST) ||
           refuse_weight(column, row, *out < 0 ? "negative" : "too large", err);
}

static bool read_weights(const Table *table, size_t column, Arena *arena, double **out, Error *err)
{
    TRY(ARENA_NEW(arena, *out, table->rows, err));
    for (size_t row = 0; row < table->rows; row++)
        TRY(read_weight(&table->columns[column], row, *out + row, err));
    return true;
}

bool rows_with_weight(const Table *table, size_t column, Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    const char *name = table->columns[column].name;
    double *weights;
    TRY(read_weights(table, column, &arena, &weights, err));
    double largest = moments_of(weights, table->rows).max;
    if (largest < MIN_LARGEST) {
        error_set(err, ERR_INVALID, "weight", 0, name,
                  "the weight \"%.*s\" is %s in every row; give some rows a weight such as 1",
                  TEXT_EXCERPT(text_of(name)),
                  largest == 0 ? "0" : "below " G_STRINGIFY(MIN_LARGEST));
        return false;
    }
    uint32_t *rows;
    size_t kept = 0;
    TRY(ARENA_NEW(&arena, rows, table->rows, err));
    for (uint32_t row = 0; row < table->rows; row++)
        if (weights[row] >= NEGLIGIBLE * largest)
            rows[kept++] = row;
    if (kept < table->rows)
        return table_take(table, rows, kept, out, err);
    *out = table_ref(table);
    return true;
}

bool weights_of(const Table *table, size_t column, Arena *arena, const double **out, Error *err)
{
    double *weights;
    TRY(read_weights(table, column, arena, &weights, err));
    Moments moments = moments_of(weights, table->rows);
    *out = moments.min == 1 && moments.max == 1 ? NULL : weights;
    return true;
}

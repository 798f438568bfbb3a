/* Reads, counts and spells the cells of one column. */
#pragma once

#include "fitd/base/number.h"
#include "table/cells/notation.h"

#include <math.h>

static inline bool holds_numbers(ColumnType type)
{
    return type == COLUMN_NUMBER || type == COLUMN_DATE;
}

static inline bool cell_is_missing(const Column *column, size_t row)
{
    return holds_numbers(column->type) ? isnan(column->numbers[row])
                                       : column->codes[row] == NO_CODE;
}

/* How many codes a column of categories, text or baskets holds. */
static inline size_t column_code_count(const Column *column, size_t rows)
{
    return column->type == COLUMN_BASKET ? column->starts[rows] : rows;
}

/* Counts how often each level occurs. */
bool count_levels(const uint32_t *codes, size_t count, const Dictionary *levels, Arena *arena,
                  uint32_t **out, Error *err);

enum { TOP_LEVELS = 10 };

typedef struct {
    size_t present, distinct; /* codes that are not missing, and the levels among them */
    struct {
        uint32_t code, count;
    } ranked[TOP_LEVELS]; /* commonest first */
} TopLevels;

bool column_top_levels(const Column *column, size_t rows, TopLevels *out, Error *err);

typedef struct {
    char bytes[MAX((int)DATE_TEXT_SIZE, (int)NUMBER_TEXT_SIZE)];
} ValueText;

/* The shortest text for a number or a date, which must not be missing. */
static inline Text spell_value(ColumnType type, double value, ValueText *storage)
{
    size_t length = (type == COLUMN_DATE ? date_format : number_format)(value, storage->bytes);
    return (Text){storage->bytes, length};
}

/* Like spell_value, but a date is written in its own time zone. */
static inline Text spell_cell(const Column *column, size_t row, ValueText *storage)
{
    if (!column->offsets)
        return spell_value(column->type, column->numbers[row], storage);
    return (Text){storage->bytes,
                  date_format_local(column->numbers[row], column->offsets[row], storage->bytes)};
}

/* Turns dates that were written as numbers back into those numbers, and leaves any other column. */
bool column_restore_numbers(Column *column, size_t rows, Arena *arena, Error *err);

/* Writes ISO 8601, or null unless `seconds` is finite. */
void write_date(Writer *out, const char *key, double seconds);

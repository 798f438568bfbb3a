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

static inline bool column_has_values(const Column *column, size_t rows)
{
    size_t row = 0;
    while (row < rows && column->type != COLUMN_BASKET && cell_is_missing(column, row))
        row++;
    return row < rows;
}

/* Replaces the column's cells with a copy of the listed rows. It is in table.c. */
bool column_take(Column *column, const uint32_t *rows, size_t count, Arena *arena, Error *err);

/* Hashes that are stored, and so must not change. The mix is that of SplitMix64. */
static inline uint64_t stable_mix(uint64_t word)
{
    word += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
}

uint64_t stable_hash(Text text, uint64_t seed);

/* Counts how often each level occurs. */
bool count_levels(const uint32_t *codes, size_t count, const Dictionary *levels, Arena *arena,
                  uint32_t **out, Error *err);

/* Lists up to `most` of the levels that occur, commonest first. Returns how many. */
size_t rank_levels(const uint32_t *counts, uint32_t levels, uint32_t *ranked, size_t most);

enum { TOP_LEVELS = 10 };

typedef struct {
    size_t present, distinct; /* codes that are not missing, and the levels among them */
    struct {
        uint32_t code, count;
    } ranked[TOP_LEVELS]; /* commonest first */
} TopLevels;

bool column_top_levels(const Column *column, size_t rows, TopLevels *out, Error *err);

typedef struct {
    char bytes[MAX((int)DATE_TEXT_SIZE, (int)NUMBER_TEXT_SIZE + UNIT_SIZE)];
} ValueText;

/* The shortest text for a number or a date, which must not be missing. */
static inline Text spell_value(ColumnType type, double value, ValueText *storage)
{
    size_t length = (type == COLUMN_DATE ? date_format : number_format)(value, storage->bytes);
    return (Text){storage->bytes, length};
}

/* A tensor may put any number in a column of times, and such a cell is written as that number. */
static inline bool cell_is_time_of_day(const Column *column, size_t row)
{
    return column_is_time_of_day(column) && is_time_of_day(column->numbers[row]);
}

/* Like spell_value, but a date is written in its own time zone, and a time of day as 13:53. */
static inline Text spell_cell(const Column *column, size_t row, ValueText *storage)
{
    if (cell_is_time_of_day(column, row))
        return (Text){storage->bytes, time_of_day_format(column->numbers[row], storage->bytes)};
    if (!column->offsets)
        return spell_value(column->type, column->numbers[row], storage);
    return (Text){storage->bytes,
                  date_format_local(column->numbers[row], column->offsets[row], storage->bytes)};
}

/* Turns dates that were written as numbers back into those numbers, and leaves any other column. */
bool column_restore_numbers(Column *column, size_t rows, Arena *arena, Error *err);

/* Writes ISO 8601, or null unless `seconds` is finite. */
void write_date(Writer *out, const char *key, double seconds);

/* A table while it is being made, and the memory behind it afterwards. */
#pragma once

#include "fitd/base/number.h"
#include "table/read/cell.h"

#include <math.h>
#include <stdatomic.h>

typedef struct {
    Table table;
    Column *columns; /* the table's, writable */
    atomic_size_t references;
    Table *lender; /* a table whose names, levels or cells this one shares, or NULL */
    Arena arena;   /* holds all the rest, this struct included */
} Draft;

/* With zeroed columns and no rows. */
bool draft_new(size_t width, const Table *lender, Draft **out, Error *err);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* With the table's rows and columns, whose cells it shares. */
bool draft_copy(const Table *table, Draft **out, Error *err);

/* Has the draft share memory with one more table. */
void draft_borrow(Draft *draft, const Table *table);

/* Gives each slot room for `rows` cells, and levels if its rule takes them. */
bool draft_furnish(Draft *draft, Slot *slots, size_t count, size_t rows, Error *err);

/* Points a column at the cells in a slot. */
void column_adopt(Column *column, const Slot *slot);

static inline Table *draft_finish(Draft **draft)
{
    return &g_steal_pointer(draft)->table;
}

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

/* How often each level occurs. */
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

/* A number or a date that is not missing, in its plainest form. */
static inline Text spell_value(ColumnType type, double value, ValueText *room)
{
    size_t length = (type == COLUMN_DATE ? date_format : number_format)(value, room->bytes);
    return (Text){room->bytes, length};
}

/* The same for a cell, with a time on its own clock. */
static inline Text spell_cell(const Column *column, size_t row, ValueText *room)
{
    if (!column->offsets)
        return spell_value(column->type, column->numbers[row], room);
    return (Text){room->bytes,
                  date_format_local(column->numbers[row], column->offsets[row], room->bytes)};
}

/* Turns dates that were written as numbers back into those numbers, and leaves any other column. */
bool column_restore_numbers(Column *column, size_t rows, Arena *arena, Error *err);

/* In ISO 8601; null unless finite. */
void write_date(Writer *out, const char *key, double seconds);

bool table_names(const Table *table, Arena *arena, Names *out, Error *err);

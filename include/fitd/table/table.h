/* Typed columns in memory. A table is immutable once made, and reference-counted. */
#pragma once

#include "fitd/base/dictionary.h"
#include "fitd/base/warnings.h"

#include <math.h>

/* These values are written to disk, so they must not change. */
typedef enum {
    COLUMN_NUMBER,
    COLUMN_CATEGORY,
    COLUMN_TEXT,
    COLUMN_DATE,
    COLUMN_BASKET, /* a set of items in each row; such a column is the only one of its table */
    COLUMN_TYPES
} ColumnType;

extern const char *const column_type_names[COLUMN_TYPES + 1];

/* How a column's cells were spelt: its decimal mark, date order and words for a missing value.
 * A model keeps it, so that later rows are read in the same way. */
typedef struct Notation Notation;

typedef struct Column {
    const char *name;
    ColumnType type;
    bool blank_header; /* its cell in the header was empty, as above R's row names */
    bool not_feature;  /* training uses it as one only if `features` names it */
    const Notation *notation;

    /* Numbers, or dates as seconds since 1970 UTC: finite, or NaN where missing. */
    const double *numbers;

    /* For dates, the seconds by which each cell's clock was ahead of UTC; NULL if none was. */
    const int32_t *offsets;

    /* Categories, text and items: codes into `levels`, or NO_CODE where missing. In a table that
     * was taken from another, some levels may be in no row. */
    const uint32_t *codes;
    const Dictionary *levels;

    /* Whether each cell came as a JSON number or boolean, and not as a string. Only a column named
     * in `keep` has these flags, and even there they may be NULL. */
    const bool *literals;

    /* Whether each row was a JSON object without this member. Only rows that were read for a table
     * with a key have these flags, and even there they may be NULL. */
    const bool *absent;

    /* The number or date column that table_conform made these levels from, or NULL. */
    const struct Column *source_values;

    /* Basket r has the codes from starts[r] up to starts[r + 1], each once, in no set order. */
    const uint64_t *starts;
} Column;

typedef struct {
    size_t rows; /* below UINT32_MAX */
    size_t width;
    const Column *columns;
} Table;

Table *table_ref(const Table *table);
void table_unref(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_unref)

/* Finds a column, ignoring letter case and outer spaces if no name is exact. ERR_UNKNOWN_COLUMN
 * suggests the nearest name, and blames the parameter `field`. */
bool table_find(const Table *table, const char *name, const char *field, size_t *index, Error *err);

/* Some of the columns, in the given order, sharing their cells with the table. */
bool table_select(const Table *table, const size_t *columns, size_t count, Table **out, Error *err);

/* A copy of some of the rows, in the given order. Codes and levels stay as they are. */
bool table_take(const Table *table, const uint32_t *rows, size_t count, Table **out, Error *err);

/* Whether a cell is not missing. */
static inline bool column_is_present(const Column *column, size_t row)
{
    if (column->type == COLUMN_NUMBER || column->type == COLUMN_DATE)
        return !isnan(column->numbers[row]);
    return column->type == COLUMN_BASKET || column->codes[row] != NO_CODE;
}

/* A date's local time, as seconds since 1970 on its own clock. */
static inline double column_local_time(const Column *dates, size_t row)
{
    return dates->numbers[row] + (dates->offsets ? dates->offsets[row] : 0);
}

/* Whether the read option `types` named the column's type. */
bool column_type_is_declared(const Column *column);

/* Whether the column's numbers are times of day, in hours since midnight. */
bool column_is_time_of_day(const Column *column);

/* The word that the column's numbers were written with, such as kg; "hours since midnight" for
 * times of day; and otherwise NULL. */
const char *column_unit(const Column *column);

/* Writes the member `unit` or `separator`, if the column has one. */
void column_write_notation(const Column *column, Writer *out);

/* Whether the column came as JSON's true and false, and has gained no other value. Its levels are
 * then spelt "true" and "false". */
bool column_is_boolean(const Column *column);

/* Counts the distinct values that a column holds, missing cells aside, up to `cap`. */
bool column_distinct(const Column *column, size_t rows, size_t cap, size_t *out, Error *err);

/* Estimates the memory that the cells occupy. */
size_t table_bytes(const Table *table);

/* The bytes that table_save writes for the cells and levels. */
size_t table_stored_bytes(const Table *table);

bool table_save(const Table *table, Sink sink, Error *err);
bool table_load(Source source, Table **out, Error *err);

/* Loads only the columns that are `wanted`, among the first `width`. */
bool table_load_columns(Source source, const bool *wanted, size_t width, Table **out, Error *err);

/* Writes the members `columns`, `rows` and `total`, for one page of `total` rows. */
void table_write_rows(const Table *page, size_t total, Writer *out);

/* Writes the members `total` and `histograms`, for one page of the columns. */
bool table_write_histograms(const Table *table, size_t offset, size_t limit, Writer *out,
                            Error *err);

/* `where` selects a table's rows. It is a JSON object with a condition for each of some columns: a
 * value, a list of values, or {min, max}. A row is selected if it meets them all.
 *
 * Whether a row is selected depends on its own cells alone, and never on the other rows. So the
 * parts of a table may be filtered one at a time. */
#pragma once

#include "fitd/base/params.h"
#include "fitd/table/table.h"

/* Immutable. NULL is valid everywhere, and selects every row. */
typedef struct Where Where;

/* The row of a parameter table, for a member `const ParamTree *where`. */
#define PARAM_WHERE(Type)                                                                          \
    PARAM_TREE(Type, where,                                                                        \
               .help = "Selects rows. For each column named, give a value, a list of values, or "  \
                       "an object with min and max.")

/* The result lives in the arena and borrows the tree. It is NULL for no tree and for {}, so a call
 * that must not mean every row has to refuse NULL. */
bool where_parse(const ParamTree *tree, Arena *arena, const Where **out, Error *err);

/* The same, from JSON text, which it does not borrow. */
bool where_parse_text(Text json, Arena *arena, const Where **out, Error *err);

/* The columns as they were named. They are found as table_find does. */
Names where_columns(const Where *where);

/* Gives a flag for each row, and counts those that are set. An unknown column is an error, and so
 * is a value that its column could not hold. A table of no rows serves to check for both. */
bool where_match(const Where *where, const Table *table, Arena *arena, const bool **matches,
                 size_t *count, Error *err);

/* The selected rows, in order, with only their own levels. There may be none. */
bool table_where(const Table *table, const Where *where, Table **out, Error *err);

/* Fails if a `where` has selected no rows, for the calls that need some. */
bool where_check_selected(const Where *where, size_t rows, Error *err);

/* What some rows hold in a number or date column. `min` and `max` are NaN if all are missing. */
typedef struct {
    double min, max;
    bool has_missing;
} ColumnRange;

/* False only if no row with this range in the given column can be selected. Of the table, only the
 * columns' names, types and notations are used. */
bool where_may_match(const Where *where, const Table *table, size_t column, ColumnRange range);

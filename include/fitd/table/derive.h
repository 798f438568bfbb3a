/* Tables that share most of their columns with another. */
#pragma once

#include "fitd/table/table.h"

/* Whether the column's numbers had no unit and no thousands separator, as is true of codes. */
bool column_has_bare_numbers(const Column *column);

/* Makes numbers or dates a category, whose levels are their shortest spellings. It leaves any other
 * column as it is. */
bool column_categorize(Column *column, size_t rows, Arena *arena, Error *err);

/* Like table_select, but number column c of the table becomes a category if as_category[c] is set.
 */
bool table_select_categorized(const Table *table, const size_t *columns, size_t count,
                              const bool *as_category, Table **out, Error *err);

/* Makes a table with extra columns of these names, in which every cell is missing. The names must
 * outlive the new table. */
bool table_add_empty_columns(const Table *table, Names names, Table **out, Error *err);

/* Gives the columns these names, which the new table copies. */
bool table_rename(const Table *table, const char *const *names, Table **out, Error *err);

/* Sets `not_feature` in the columns of these exact names. */
bool table_mark_not_features(const Table *table, Names names, Table **out, Error *err);

/* Tables that share most of their columns with another. */
#pragma once

#include "fitd/table/table.h"

/* Whether its numbers were written with no unit and no thousands separator, as codes are. */
bool column_has_bare_numbers(const Column *column);

/* As table_select, but a column of numbers whose place in the table is set in `as_category` becomes
 * a category. Its levels are the numbers' shortest spellings. */
bool table_select_categorized(const Table *table, const size_t *columns, size_t count,
                              const bool *as_category, Table **out, Error *err);

/* The table, followed by columns of these names in which every cell is missing. The names must
 * outlive it. */
bool table_add_empty_columns(const Table *table, Names names, Table **out, Error *err);

/* Tables that are made from several others. Columns are matched by their exact names. */
#pragma once

#include "fitd/table/table.h"

/* Copies rows from one table after another into a new one, which shares no memory with them. Its
 * levels are only those of its rows, in order of appearance. */
typedef struct TableJoin TableJoin;

/* Takes the columns' names, types and notations from `headings`. `rows` is the most that will be
 * added, or 0 if that is not known. */
bool table_join_new(const Table *headings, size_t rows, TableJoin **out, Error *err);

/* The part must have the same columns and types as the headings. */
bool table_join_add(TableJoin *join, const Table *part, size_t first, size_t count, Error *err);
bool table_join_finish(TableJoin *join, Table **out, Error *err);
void table_join_free(TableJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableJoin, table_join_free)

/* Joins one run of rows. With none, the table needs no cells. */
bool table_slice(const Table *table, size_t first, size_t count, Table **out, Error *err);

/* Makes a table of no rows whose columns can hold those of both tables: the columns of `headings`,
 * and then any others. A column whose types disagree becomes a category, unless one side has no
 * value. `has_values` says that of each column of `headings`. */
bool table_widen(const Table *headings, const bool *has_values, const Table *rows, Table **out,
                 Error *err);

/* Gives the rows the columns and types of `headings`, which table_widen made to hold them. A
 * column that they lack is missing. */
bool table_align(const Table *rows, const Table *headings, Table **out, Error *err);

/* A copy of `table` in which each row r whose sources[r] is not NO_CODE takes the cells of that row
 * of `changes`, unless they are absent. Its columns are those that table_widen gives. */
bool table_update(const Table *table, const Table *changes, const uint32_t *sources, Table **out,
                  Error *err);

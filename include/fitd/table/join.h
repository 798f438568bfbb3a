/* Tables that are made from several others. */
#pragma once

#include "fitd/table/table.h"

/* A copy of `table` in which each row r whose sources[r] is not NO_CODE takes the cells of that row
 * of `changes`. Columns are matched by their exact names, and one that `table` lacks is added. A
 * column whose types disagree becomes a category, unless one side has no value. */
bool table_update(const Table *table, const Table *changes, const uint32_t *sources, Table **out,
                  Error *err);

/* Reads a table's column of row weights, for training and for evaluation alike. */
#pragma once

#include "fitd/table/table.h"

/* Checks every weight. Returns the table itself if none is 0, or else a copy of the other rows. */
bool rows_with_weight(const Table *table, size_t column, Table **out, Error *err);

/* The weights of rows that rows_with_weight kept, or NULL if all are 1. */
bool weights_of(const Table *table, size_t column, Arena *arena, const double **out, Error *err);

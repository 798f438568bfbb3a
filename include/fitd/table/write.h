/* Writes a table's cells into a reply. Dates are written in ISO 8601. */
#pragma once

#include "fitd/table/table.h"

void column_write_cell(const Column *column, size_t row, Writer *out, const char *key);
void column_write_csv_cell(const Column *column, size_t row, Writer *out);

/* Adds one row's cells to the open CSV row. Each item of a basket is a cell. */
void table_write_csv_cells(const Table *table, size_t row, Writer *out);

/* Writes {name: [cell, ...], ...}, for a table of the columns that a request named in `keep`. */
void table_write_kept(const Table *kept, Writer *out, const char *key);

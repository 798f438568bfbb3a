/* Reads a table from JSON. Headings name the file of each part. */
#pragma once

#include "fitd/base/json.h"
#include "table/read/layout.h"

/* layout.c */

bool json_open(TableLayout *layout, Error *err);

/* Makes the keys of all the objects into a header. */
bool json_collect_keys(TableLayout *layout, Error *err);

/* These step through the rows. Each row is opened, and the caller reads the rest of it. The end of
 * the document is checked when `more` turns false. */
bool json_rows_begin(const TableLayout *layout, JsonScanner *scanner, Error *err);
bool json_rows_next(const TableLayout *layout, JsonScanner *scanner, bool *more, Error *err);

/* rows.c */

bool json_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

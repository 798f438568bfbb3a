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

/* The two halves of json_rows_next: moving to the start of a row, and opening it. */
bool json_rows_advance(const TableLayout *layout, JsonScanner *scanner, bool *more, Error *err);
bool json_row_open(const TableLayout *layout, JsonScanner *scanner, Error *err);

bool json_skip_value(JsonScanner *scanner, Error *err);

/* frames.c */

/* Sets the layout, if the body is an object of columns or of labelled rows. */
bool json_open_frame(TableLayout *layout, bool *found, Error *err);

/* Warns of row labels that hold information, or that may be the columns' names. */
void json_warn_of_labels(const TableLayout *layout, Warnings *warnings);

/* Moves to a position between two cells of a column, or before its first. */
static inline void json_enter_column(JsonScanner *scanner, const char *at, bool first)
{
    scanner->at = at;
    scanner->depth = 2;
    scanner->just_opened = first;
}

/* recovery.c */

/* The end of an array's item, by its brackets and quotes alone; NULL if those do not match. */
const char *json_item_end(const char *at, const char *end);

/* The bracket that opens most of the first items of an array that was just opened, or 0. */
char json_usual_opening(const JsonScanner *scanner);

/* Whether the row that was just read is followed on its line by nothing, or by another object. */
bool json_row_ends_line(const JsonScanner *scanner);

/* Moves past the bad row that starts at `row`. Returns false if its end cannot be found. */
bool json_pass_row(const TableLayout *layout, JsonScanner *scanner, const char *row);

/* rows.c */

bool json_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

/* Reads a CSV, and checks what the format leaves open. Headings name the file of each part. */
#pragma once

#include "table/read/layout.h"

/* layout.c */

bool csv_open(TableLayout *layout, Error *err);

/* rows.c */

bool csv_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

/* A word among numbers may mean that its row holds units or a note. Adds that advice to the error,
 * and returns false. */
bool csv_advise_on_row(const TableLayout *layout, const CsvSplitter *record, size_t row,
                       Error *err);

/* Cuts the rows into chunks, and sets `max_rows`. */
bool csv_cut_into_chunks(TableLayout *layout, Error *err);

/* shape.c */

/* Warns or fails if the lines of a single column may be cells or items separated by spaces. */
bool csv_check_spaces(const TableLayout *layout, Warnings *warnings, Error *err);

/* Like csv_check_spaces, and also fails if the real header seems to lie below a title. */
bool csv_check_shape(const TableLayout *layout, Warnings *warnings, Error *err);

/* Adds to the error for a record the options that would skip the record, or read the file in
 * another layout. Returns false. */
bool csv_offer_layouts(const TableLayout *layout, const CsvSplitter *record, Error *err);

/* Counts the rows at the top that hold words above numbers, as units or questions do. */
size_t csv_count_unit_rows(const TableLayout *layout);

/* Adds to the error for a header that repeats a name the options that would do without the header.
 * Returns false. */
bool csv_offer_no_header(const TableLayout *layout, Error *err);

/* Adds to the error for a table with no rows the option that would make its one line a row. Returns
 * false. */
bool csv_offer_header_as_row(const TableLayout *layout, Error *err);

/* short_lines.c */

bool csv_start_short_lines(TableLayout *layout, Error *err);

/* Whether a record with too few cells is a row whose last cells are empty. */
bool csv_fills_short_line(const TableLayout *layout, const CsvSplitter *record);

/* Whether any record may be such a row. It splits the whole text, so keep it for rare cases. */
bool csv_has_short_rows(const TableLayout *layout);

/* Whether the body ends with the record, and with no line end. */
bool csv_ends_abruptly(const TableLayout *layout, const CsvSplitter *record);

void csv_warn_of_short_lines(const TableLayout *layout, Warnings *warnings);

/* header.c */

/* Warns or fails if the first line may be data, and fails if the first rows continue the header. */
bool csv_check_header(const TableLayout *layout, const Table *table, Warnings *warnings,
                      Error *err);

/* footer.c */

/* Warns or fails if the last rows may be totals or notes, and warns of subtotals above them. */
bool csv_check_footer(const TableLayout *layout, const Table *table, Warnings *warnings,
                      Error *err);

/* Checks only for totals, in a table that has only some of the file's columns. */
bool csv_check_totals(const TableLayout *layout, const Table *table, Error *err);

/* sample.c */

enum { SAMPLE_RECORDS = 40, SAMPLE_BYTES = 1 << 18 };

typedef struct {
    const char *start;
    size_t width;
    size_t filled; /* cells that are not empty */
    size_t values; /* numbers and dates among them */
    size_t words;
    bool after_blank_line; /* blank lines come just before it */
    bool has_inner_empty;  /* an empty cell comes before a filled one */
} RecordShape;

typedef struct {
    RecordShape shapes[SAMPLE_RECORDS];
    size_t count;
    size_t usual_width; /* the commonest width above 1, or 0 */
    size_t agreeing;    /* how many records have that width */
} CsvSample;

/* `values` and `words` stay 0 without `count_words`. A record that cannot be split ends the sample;
 * reading the rows will report it. */
void sample_lines(Text lines, CsvDialect dialect, bool count_words, CsvSample *sample);

/* Whether the record has this cell, and it is neither a number, a date nor a missing value. */
bool csv_cell_is_word(const CsvSplitter *record, size_t index);

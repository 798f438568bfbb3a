/* One sheet of an xlsx workbook. Parsing its XML takes far longer than a scan of its rows, and the
 * reader may scan several times. So the XML is parsed once, into a list of the cells with values.
 *
 * A sheet has the titles and footers that a CSV has, and the rules for those work on lines. So the
 * body's text becomes an outline with one line for each row, which is blank if the row is. The
 * layout is then that of a CSV, whose splitter takes each line's cells from the sheet. */
#pragma once

#include "table/read/layout.h"

enum { SHEET_MAX_ROWS = 1 << 20, SHEET_MAX_COLUMNS = 1 << 14 }; /* the last cell is XFD1048576 */

/* Both count from 0. */
typedef struct {
    uint32_t row;
    uint16_t column;
} CellPosition;

typedef enum {
    CELL_NUMBER,
    CELL_PERCENT, /* 12 for 12% */
    CELL_DATE,    /* seconds since 1970 */
    CELL_TEXT,
    CELL_ERROR,        /* its text is #DIV/0! or the like */
    CELL_UNCALCULATED, /* a formula that was saved without its result */
} CellKind;

typedef struct {
    uint32_t row;
    uint16_t column;
    uint8_t kind; /* CellKind */
    union {
        double number;
        uint32_t text; /* a code in the sheet's `strings` */
    };
} SheetCell;

typedef struct {
    CellPosition first, last;
} CellRange;

struct Sheet {
    const char *name;
    Names others; /* the other sheets of cells, unless the request named this one */
    const Dictionary *strings;
    const SheetCell *cells; /* in order of row, and then of column */
    size_t cell_count;
    const CellRange *merges;
    size_t merge_count;
    bool has_only_zero_formulas; /* as from a program that writes 0 for a result it does not know */

    const char *outline;
    size_t first_column, width; /* of the table */
};

typedef struct {
    char text[sizeof "XFD1048576"];
} CellName;

/* Such as C5. */
CellName cell_name(uint32_t row, uint32_t column);

/* workbook.c */

/* Chooses and parses a sheet of the body, and sets the body's `sheet` and `text`. */
bool workbook_open(UploadBody *body, Error *err);

/* rows.c */

/* Makes the sheet's outline the body's text, and finds the table's columns. */
bool sheet_attach(Sheet *sheet, UploadBody *body, Error *err);

/* splitter_next for a sheet. Each cell is spelt as in a CSV, and every row is as wide as the table.
 */
bool sheet_split_row(CsvSplitter *splitter, Error *err);

/* Sets the layout's `max_rows`. */
bool sheet_count_rows(TableLayout *layout, Error *err);

bool sheet_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

/* The cells of the rows that a part of the outline stands for. */
typedef struct {
    const SheetCell *first, *end;
} CellSpan;
CellSpan sheet_cells_in(const Sheet *sheet, Text lines);

/* The row whose line starts at this place in the outline, or else the next row. */
uint32_t sheet_row_at(const Sheet *sheet, const char *at);

/* messages.c */

/* Adds the sheet and the cell to an error. Returns false. */
bool error_at_cell(Error *err, const Sheet *sheet, uint32_t row, uint32_t column);

/* Adds the sheet to an error that names none. `sheet` may be NULL. Returns false. */
bool error_in_sheet(Error *err, const Sheet *sheet);

/* Lists the sheets in an error, and offers to read the first few. Returns false. */
bool offer_sheets(Error *err, Names sheets);

/* If the body is a workbook, warns of its other sheets, and of cells that may have been misread. */
void sheet_warn(const TableLayout *layout, Warnings *warnings);

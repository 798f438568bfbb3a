/* The remedies that several of the reader's refusals and warnings share. */
#pragma once

#include "fitd/base/remedy.h"
#include "fitd/table/limits.h"
#include "layout.h"

/* Each is offered unless the spelling flags of the table's cells prove the opposite. */
#define DECIMAL_POINT(table_flags)                                                                 \
    remedy_if(!((table_flags)&CERTAIN_COMMA), REMEDY("Decimal point", word_option("decimal", ".")))
#define DECIMAL_COMMA(table_flags)                                                                 \
    remedy_if(!((table_flags)&CERTAIN_POINT), REMEDY("Decimal comma", word_option("decimal", ",")))
#define DAY_FIRST(table_flags)                                                                     \
    remedy_if(!((table_flags)&CERTAIN_MDY), REMEDY("Day first", word_option("date_order", "dmy")))
#define MONTH_FIRST(flags)                                                                         \
    remedy_if(!((flags)&CERTAIN_DMY), REMEDY("Month first", word_option("date_order", "mdy")))

#define FIRST_LINE_IS_ROW REMEDY("First line is a row", flag_option("header", false))
#define FIRST_LINE_IS_HEADER REMEDY("First line is the header", flag_option("header", true))
#define QUOTES_ARE_TEXT REMEDY("Quotes are ordinary text", flag_option("quotes", false))
#define FILL_SHORT_LINES REMEDY("The last cells are empty", word_option("short_lines", "fill"))
#define KEYS_ARE_COLUMNS REMEDY("Outer keys name the columns", word_option("orient", "columns"))
#define KEYS_ARE_ROWS REMEDY("Outer keys name the rows", word_option("orient", "index"))
#define AS_CSV REMEDY("Read as CSV", word_option("format", "csv"))
#define AS_JSON REMEDY("Read as JSON", word_option("format", "json"))
#define AS_BASKETS REMEDY("Read as baskets", word_option("format", "baskets"))
#define AS_SPACED REMEDY("Spaces separate the cells", word_option("delimiter", "space"))
#define AS_ONE_COLUMN REMEDY("Read as one column", word_option("delimiter", "tab"))
#define AS_TYPE(label, column, type)                                                               \
    REMEDY(label, entry_option("types", column, column_type_names[type]))

/* Collects the words that may stand for a missing value, for a remedy to list. It starts zeroed. */
typedef struct {
    Dictionary words;
    Dictionary entries; /* COLUMN:WORD */
    const char *list[TABLE_MAX_MISSING_WORDS];
} StrayWords;

bool strays_add(StrayWords *strays, const char *column, Text word, Error *err);
void strays_clear(StrayWords *strays);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StrayWords, strays_clear)

/* The remedy that treats the words as missing in their own columns, along with those in `stored`,
 * which may be NULL. If the columns are too many to list, it is for every column, and if the words
 * are too many, it is empty. It points into `strays`. */
Remedy strays_as_missing(StrayWords *strays, const MissingWords *stored);

/* After layout_scan has failed, finds the number or date sink that refused a cell, or else NULL. */
const ColumnSink *scan_failed_sink(const RowScan *scan, const Error *err);

/* Adds to such an error the options that would make the cells readable. `table_flags` describes the
 * table's other columns. Overwrites the scan's cells, and returns false. */
bool offer_cell_remedies(const TableLayout *layout, const RowScan *scan, SpellingFlags table_flags,
                         Error *err);

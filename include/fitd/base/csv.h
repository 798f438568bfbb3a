/* Writes CSV, quoted as in RFC 4180, with a line feed after each row. It uses a Writer, which
 * remembers any failure, so calls need no checks until writer_finish. */
#pragma once

#include "fitd/base/writer.h"

/* {0} is commas, decimal points and no mark. */
typedef struct {
    char delimiter;
    bool decimal_comma;
    bool byte_order_mark; /* without which spreadsheets take UTF-8 for a local encoding */
} CsvStyle;

/* Sets the style of a writer that is still empty. Without this call, the style is {0}. */
void csv_begin(Writer *out, CsvStyle style);

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_write_text(Writer *out, Text text);

/* Writes text that reads back as the same double, or an empty cell unless the value is finite. */
void csv_write_number(Writer *out, double value);

void csv_end_row(Writer *out);

/* Writes CSV, quoted as in RFC 4180, with a line feed after each row. It shares a Writer's buffer
 * and its sticking failure, so calls need no checks until writer_finish. */
#pragma once

#include "fitd/base/writer.h"

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_write_text(Writer *out, Text text);

/* Reads back as the same double; empty unless finite. */
void csv_write_number(Writer *out, double value);

void csv_end_row(Writer *out);

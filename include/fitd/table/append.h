/* Appends uploaded rows to a stored table. */
#pragma once

#include "fitd/table/read.h"

/* Makes a table of this one's rows followed by the upload's, which must have exactly the same
 * columns. The new rows are read with the table's types and notation, except that a number column
 * with no value so far takes both from the new rows. */
bool table_append(const Table *table, const Upload *upload, Table **out, Warnings *warnings,
                  Error *err);

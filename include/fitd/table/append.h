#pragma once

#include "fitd/table/read.h"

/* A new table of this one's rows and then the upload's, which must have just the same columns.
 * They are read in the table's types and notation, except that a number column with no value so
 * far takes both from the new rows. */
bool table_append(const Table *table, const Upload *upload, Table **out, Warnings *warnings,
                  Error *err);

/* The checks on a table that several fuzz targets share. */
#pragma once

#include "fitd/table/read.h"

/* Requires that any table can be described, listed, and saved and loaded unchanged. */
void check_table(const Table *table);

/* Reads the upload with the options of a query, and checks any table. A later body, unless it is
 * empty, is then read as a model would read it, and appended. */
void check_reading(Text options, Upload upload, Text later_body);

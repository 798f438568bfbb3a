/* The checks on a table that several fuzz targets share. */
#pragma once

#include "fitd/table/table.h"

/* Requires that any table can be described, listed, and saved and loaded unchanged. */
void check_table(const Table *table);

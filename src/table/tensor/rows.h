/* Reads the rows of an inference request. */
#pragma once

#include "table/read/layout.h"

/* layout_scan for tensors. */
bool tensor_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

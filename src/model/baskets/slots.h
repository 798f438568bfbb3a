/* Finds item slots: columns such as item1, item2 and item3, whose cells name the items. */
#pragma once

#include "column_summary.h"
#include "shared_values.h"
#include "wide_layout.h"

/* For the warning about doubtful groups: a column of one that was taken as slots, and of one that
 * was not. Each is NOT_FOUND if there is none. */
typedef struct {
    size_t taken, rejected;
} SlotDoubts;

/* Sets `contents` for the columns that are slots, and leaves the other entries alone. */
bool find_slots(const Table *table, const ColumnSummary *columns, CellMeaning *contents,
                SlotDoubts *doubts, Error *err);

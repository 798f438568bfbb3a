/* Finds item slots: columns such as item1, item2 and item3, whose cells name the items. */
#pragma once

#include "column_summary.h"
#include "shared_values.h"
#include "wide_layout.h"

/* A column of a group that could have gone either way, or NOT_FOUND. */
typedef struct {
    size_t taken, passed_over;
} SlotDoubts;

/* Sets the contents of the slots, and leaves the rest. */
bool find_slots(const Table *table, const ColumnSummary *columns, CellMeaning *contents,
                SlotDoubts *doubts, Error *err);

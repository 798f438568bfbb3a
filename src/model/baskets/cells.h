/* The cells of any column as text, and what such text may mean in a table of baskets. */
#pragma once

#include "fitd/table/table.h"

typedef struct {
    const uint32_t *codes;
    const Dictionary *levels;
} Cells;

bool cells_of(const Column *column, size_t rows, Arena *arena, Cells *out, Error *err);

/* Whether it stands for an empty cell, as NA does. */
bool is_placeholder(Text text);

/* A number is itself, yes or y is 1, and no, n or a placeholder is 0. Any other word is NaN. */
double quantity_of(Text text);

/* Whether the levels are all yes or no. The letters y and n do not count, because they may be
 * initials of anything. */
bool are_flags(const Dictionary *levels);

/* Folds of neighbouring rows, for a table whose groups no column names. A file usually keeps the
 * measurements of one mouse together, so such folds mostly hold whole mice. */
#pragma once

#include "splits.h"

/* As many splits as `shuffled` would have by default. There are none if neighbours are no more
 * alike than other rows are, or if the table is sorted by its target. */
bool splits_contiguous(const Examples *examples, const Splits *shuffled, Arena *arena, Splits *out,
                       Error *err);

/* Folds of neighbouring rows, for a table that has groups but no column that names them. A file
 * usually keeps the measurements of one subject together, so such folds mostly hold whole
 * subjects. */
#pragma once

#include "splits.h"

/* Makes one split if `shuffled` is a hold-out, and otherwise five. It makes none if neighbours are
 * no more alike than other rows, or if the table is sorted by its target. */
bool splits_contiguous(const Examples *examples, const Splits *shuffled, Arena *arena, Splits *out,
                       Error *err);

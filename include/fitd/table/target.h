/* Reinterprets a column once it is known to be a model's target. */
#pragma once

#include "fitd/table/table.h"

/* The same table, with one column read as a target: NA and the like are missing labels unless they
 * look like classes, and numbers that were guessed to be dates are numbers again. `classes` are
 * those of a trained model, which then decide, or empty in training. */
bool table_with_target(const Table *table, size_t target, Names classes, Table **out,
                       Warnings *warnings, Error *err);

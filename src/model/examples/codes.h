/* Finds the columns of whole numbers that are codes and not quantities, from their relation to
 * y. */
#pragma once

#include "fitd/table/table.h"

/* Lists the codes among the columns that are set in `candidates`, those with most values first. */
bool codes_find(const Table *table, const bool *candidates, const double *y, bool are_classes,
                size_t *codes, size_t *count, Error *err);

/* Tells whole numbers that are codes from those that are quantities, by the answers alone. */
#pragma once

#include "fitd/table/table.h"

/* Lists the codes among the columns that are set in `candidates`, those with most values first. */
bool codes_find(const Table *table, const bool *candidates, const double *answers, bool are_classes,
                size_t *codes, size_t *count, Error *err);

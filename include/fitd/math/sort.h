/* Sorting in linear time. */
#pragma once

#include "fitd/base/arena.h"

/* Fills `order` with the indices of the values from least to greatest, NaN last. It is stable,
 * and -0 equals 0. */
bool sort_order(const double *values, size_t count, uint32_t *order, Error *err);

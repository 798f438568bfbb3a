/* Medians, which minimise Manhattan distance as means do squared distance. */
#pragma once

#include "scan.h"

/* Returns the median of one or more values, which it reorders. For an even count, that is halfway
 * between the middle two. */
double median_of(double *values, size_t count);

/* Sets `centre` to the median of each column over the listed rows, of which there is at least one.
 * `scratch` has room for `count` values. */
bool median_centre(const Scan *scan, const uint32_t *rows, size_t count, double *scratch,
                   double *centre, Error *err);

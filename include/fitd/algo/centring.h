/* Helpers that centre values on their mean and scale them to near 1, so that sums neither cancel
 * nor overflow. */
#pragma once

#include "fitd/algo/features.h"

/* Subtracts the mean from the values, and returns it. */
double centre(double *values, size_t count);

/* Returns the power of two that brings `spread` near 1. Multiplying by it is exact. */
double power_of_two_scale(double spread);

/* These fail if a column's range is so wide that subtracting its mean would overflow. */
bool require_centrable(Moments moments, const char *name, Error *err);
bool require_centrable_numbers(const Layout *layout, Error *err);

/* Makes maps for Features.scales that keep the layout's factors, but centre each number on its
 * mean. */
bool layout_centred_scales(const Layout *layout, Arena *arena, const Affine **out, Error *err);

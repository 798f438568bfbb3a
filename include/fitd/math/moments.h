/* Summary statistics that stay accurate when the values share a large offset. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t count;     /* of the values that are not NaN; with none, all else is 0 */
    double mean;      /* exactly the value, where all are equal */
    double deviation; /* of the population; exactly 0 where all are equal */
    double min, max;
} Moments;

Moments moments_of(const double *values, size_t count);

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

/* In the rest, `weights` are all above 0, or NULL if all are 1. */

static inline double weight_or_one(const double *weights, size_t index)
{
    return weights ? weights[index] : 1;
}

double total_weight(const double *weights, size_t count);

/* The total weight of the values that are not NaN. */
double present_weight(const double *values, const double *weights, size_t count);

/* Kish's effective sample size, (sum of w)^2 / sum of w^2: the number of equally weighted values
 * whose mean would be as precise. */
double effective_count(const double *weights, size_t count);

/* The mean and the deviation are weighted, and `count` is not. */
Moments weighted_moments(const double *values, const double *weights, size_t count);

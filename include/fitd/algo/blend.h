/* A blend is a weighted sum of other models, all fitted to the same features.
 *
 * A regression sums the members' predictions. A classifier sums the logarithms of their
 * probabilities and takes the softmax. That scores better than a mean of the probabilities, and its
 * weights need not sum to 1, so they can also make up for members that are too cautious. */
#pragma once

#include "fitd/algo/algorithm.h"

#include <float.h>

extern const Algorithm blend_algorithm;

/* What a member's probability adds to a class's score, before its weight. */
static inline double blend_log_probability(double probability, double min_probability)
{
    return log(probability + fmax(min_probability, DBL_MIN));
}

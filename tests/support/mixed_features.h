/* Random features of every kind, made without a table. They last until the test ends. */
#pragma once

#include "fitd/algo/algorithm.h"

typedef struct {
    Features x;
    const double *dense; /* the same features, as a row-major matrix */
} MixedFeatures;

/* Some numbers are missing, and each category has three levels. */
MixedFeatures mixed_features(size_t rows, size_t numbers, size_t categories, size_t words);

/* Fits the algorithm directly, and gives the prepared estimator. `params` is JSON. */
const Estimator *fit_features(const Algorithm *algorithm, const char *params, Features x,
                              const double *targets);

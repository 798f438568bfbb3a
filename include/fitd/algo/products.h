/* The feature matrix as an operator, for solvers that never form its Gram matrix. The products run
 * in parallel, with the same bits on any number of threads. */
#pragma once

#include "fitd/algo/features.h"

/* These compute scores = X weights and sums = X' factors, for `count` vectors that are stored
 * one after another. */
bool features_multiply(const Features *x, const double *weights, size_t count, double *scores,
                       Error *err);
bool features_multiply_transposed(const Features *x, const double *factors, size_t count,
                                  double *sums, Error *err);

/* The peak memory of either product, excluding its result. */
size_t features_multiply_bytes(const Features *x, size_t count);

/* A machine is a single SVM, for regression or for one pair of classes. This file sets up its dual
 * problem and calibrates its probabilities. */
#pragma once

#include "dual.h"
#include "probability.h"

/* The rows of one class, or all the rows for regression, and the bound C on their coefficients. */
typedef struct {
    Subset rows;
    double C;
} ClassRows;

/* These fill in the rows, targets and bounds of a Dual whose other members are set. */
bool dual_for_classes(Dual *dual, ClassRows first, ClassRows second, Arena *arena, Error *err);
bool dual_for_regression(Dual *dual, ClassRows all, const double *targets, Affine target_map,
                         Arena *arena, Error *err);

/* Fits Platt's sigmoid to cross-validated decision values of a solved two-class problem. It clears
 * the solution's `converged` if one of the folds did not converge. */
bool platt_calibrate(const Dual *dual, DualSolution *solution, Progress progress, Sigmoid *out,
                     Error *err);

/* Returns the most memory that training and calibrating a machine takes, apart from its cache. */
size_t machine_bytes(size_t rows, size_t width);

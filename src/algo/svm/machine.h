/* One machine: posing its dual problem, solving it and calibrating it. */
#pragma once

#include "dual.h"
#include "probability.h"

typedef struct {
    Subset rows;
    double C;
} Side;

/* Each takes a Dual that lacks only its rows, targets and bounds. */
bool pose_classes(Dual *dual, Side first, Side second, Arena *arena, Error *err);
bool pose_regression(Dual *dual, Side all, const double *targets, Affine target_map, Arena *arena,
                     Error *err);

/* Fits the sigmoid of a solved problem of two classes. It clears the solution's `converged` if one
 * of the folds did not converge. */
bool calibrate(const Dual *dual, Solution *solution, Progress progress, Sigmoid *out, Error *err);

/* The most that a machine takes, from posing to calibration, beside its cache. */
size_t machine_bytes(size_t rows, size_t width);

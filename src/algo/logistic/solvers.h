/* The solvers that minimise the loss. Each starts from `theta`, and leaves its result there. */
#pragma once

#include "loss.h"

typedef enum {
    STATUS_CONVERGED,
    STATUS_MAX_ITER,
    STATUS_STALLED,
    STATUS_DIVERGED,
    STATUS_SEPARABLE, /* there is no minimum: larger weights always do better */
} SolverStatus;

typedef struct {
    SolverStatus status;
    size_t iterations;
} SolverResult;

typedef struct {
    size_t max_iter;
    double tol;
} SolverStopping;

typedef struct {
    double learning_rate; /* NAN to choose one that cannot diverge */
    size_t batch_rows;    /* at most the number of rows */
    uint64_t seed;
} DescentOptions;

/* If `warm_start` is not NULL and has a lower loss than `theta`, the solver starts there
 * instead. */
bool newton_solve(const LogisticLoss *loss, SolverStopping stopping, const double *warm_start,
                  double *theta, SolverResult *out, Error *err);
double newton_bytes(const LogisticLoss *loss);

/* Tests for separable classes, for which a loss with no penalty has no minimum. `theta` is where
 * minimising that loss ended. */
bool newton_finds_separation(const LogisticLoss *loss, const double *theta, bool *out, Error *err);

bool descent_solve(const LogisticLoss *loss, SolverStopping stopping, DescentOptions options,
                   double *theta, SolverResult *out, Error *err);
double descent_bytes(const LogisticLoss *loss, DescentOptions options);

/* The ways to minimise the loss. Each moves `point` from where it starts to where it ends. */
#pragma once

#include "loss.h"

typedef enum {
    ENDED_CONVERGED,
    ENDED_AT_LIMIT,
    ENDED_STALLED,
    ENDED_DIVERGED,
    ENDED_SEPARATED, /* there is no minimum: larger weights always do better */
} Ending;

typedef struct {
    Ending ending;
    size_t iterations;
} Outcome;

typedef struct {
    size_t max_iter;
    double tol;
} Stopping;

typedef struct {
    double learning_rate; /* NAN to choose one that cannot diverge */
    size_t batch_rows;    /* at most the number of rows */
    uint64_t seed;
} Descent;

/* `guess`, which may be NULL, is the start instead if the loss is lower there. */
bool newton_solve(const Loss *loss, Stopping stopping, const double *guess, double *point,
                  Outcome *out, Error *err);
double newton_bytes(const Loss *loss);

/* Whether a loss that has no penalty, and has been minimised as far as `point`, has no minimum. */
bool newton_finds_separation(const Loss *loss, const double *point, bool *out, Error *err);

bool descent_solve(const Loss *loss, Stopping stopping, Descent descent, double *point,
                   Outcome *out, Error *err);
double descent_bytes(const Loss *loss, Descent descent);

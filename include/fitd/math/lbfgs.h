/* Limited-memory BFGS (Nocedal and Wright, Numerical Optimization, 2006, section 7.2). It runs
 * one step at a time, so that the caller decides when to stop and when to renew the
 * preconditioner:
 *
 *     while (moved && lbfgs_find_direction(&search) > tolerance)
 *         TRY(lbfgs_line_search(&search, &moved, err));
 *
 * With the inverse Hessian as the preconditioner and an empty history, a step is Newton's. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    size_t size;
    void *context;

    /* A value that is not finite marks a point as out of bounds. */
    bool (*evaluate)(void *context, const double *point, double *value, double *gradient,
                     Error *err);

    /* Multiplies by a positive definite guess at the inverse Hessian. May be NULL. */
    void (*precondition)(void *context, double *vector);
} Objective;

enum { LBFGS_MAX_MEMORY = 32 };

typedef struct {
    Objective objective;
    double value;
    double *point, *gradient, *direction;

    double *trial_point, *trial_gradient;

    /* The history: a ring of the latest steps s, the changes y that they made in the gradient,
     * and s'y. */
    size_t memory, history_length, newest;
    double *steps, *changes;
    double curvatures[LBFGS_MAX_MEMORY];
} Lbfgs;

/* How many vectors of the objective's size a search allocates. */
static inline size_t lbfgs_vectors(size_t memory)
{
    return 2 * memory + 5;
}

/* Evaluates the objective at `start`. `memory` is how many steps the history keeps, from 1 to
 * LBFGS_MAX_MEMORY. */
bool lbfgs_start(Objective objective, const double *start, size_t memory, Arena *arena, Lbfgs *out,
                 Error *err);

/* Moves to `point` if the objective is lower there. */
bool lbfgs_try_point(Lbfgs *search, const double *point, Error *err);

void lbfgs_clear_history(Lbfgs *search);

/* Sets the search direction, and returns the rate at which the objective decreases along it.
 * Near a minimum, that is twice the decrease that remains. */
double lbfgs_find_direction(Lbfgs *search);

/* Steps along the direction, to a point that meets the Wolfe conditions. If the search finds none,
 * `moved` is false and nothing changes. */
bool lbfgs_line_search(Lbfgs *search, bool *moved, Error *err);

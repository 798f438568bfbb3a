/* From the user's terms to the solver's and back: which classes take part, the coordinates and
 * their penalties, and where to start. */
#pragma once

#include "loss.h"

typedef enum { SOLVER_AUTO, SOLVER_GD, SOLVER_SGD } Solver;

typedef struct {
    double C;
    Solver solver;
    double learning_rate;
    int64_t batch_size, max_iter;
    double tol;
    bool fit_intercept;
    const ParamTree *init, *class_weight;
} LogisticParams;

typedef struct {
    Loss loss; /* without its lanes */

    /* The classes that have rows and weight; the loss labels them by their place here. */
    size_t n_present;
    uint32_t *present;

    double *baseline; /* the best point that ignores the features */
    double *init;     /* the user's point, or zeros */
} Setup;

bool setup_new(const Problem *problem, Arena *arena, Setup *out, Error *err);

/* Widens a point of the loss to one that scores every class, and rules out those not present. */
bool setup_all_classes(const Setup *setup, size_t classes, const double *point, Arena *arena,
                       const double **out, Error *err);

/* Translates the user's problem into the solver's, and the solution back. It decides which classes
 * take part, how the columns are scaled and penalised, and where the solver starts. */
#pragma once

#include "loss.h"

typedef enum { SOLVER_AUTO, SOLVER_GD, SOLVER_SGD } LogisticSolver;

typedef struct {
    double C;
    LogisticSolver solver;
    double learning_rate;
    int64_t batch_size, max_iter;
    double tol;
    bool fit_intercept;
    const ParamTree *init, *class_weight;
} LogisticParams;

typedef struct {
    LogisticLoss loss; /* its lanes are not yet allocated */

    /* The classes that have both rows and weight. The loss labels each by its index in
     * `present`. */
    size_t n_present;
    uint32_t *present;

    double *null_model; /* the best theta that uses only the intercepts */
    double *init;       /* the user's starting theta, or zeros */
} LogisticSetup;

bool setup_new(const Problem *problem, Arena *arena, LogisticSetup *out, Error *err);

/* Expands a solution over the present classes to one over all the classes, in which the absent ones
 * have a probability of 0. The result is in the form that is stored. */
bool setup_expand_to_all_classes(const LogisticSetup *setup, size_t classes, const double *solution,
                                 Arena *arena, const double **out, Error *err);

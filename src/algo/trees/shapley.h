/* Explains a prediction by each column's Shapley value. */
#pragma once

#include "ensemble.h"
#include "fitd/algo/explainer.h"

typedef struct TreeShap TreeShap;

/* Sets the explainer's state to a TreeShap, and its cost to that of all the trees. */
bool tree_shap_prepare(const Ensemble *ensemble, Explainer *explainer, Arena *arena, Error *err);

/* An output that is the sum of every step-th tree, divided by `divisor`. */
typedef struct {
    size_t first, step;
    double divisor;
} TreeSum;

/* Adds the base and the contributions of that output to the explanation. */
bool tree_shap_add(const TreeShap *shap, TreeSum sum, const Features *x, size_t row,
                   Explanation *out, Error *err);

/* For Algorithm.explain, where the estimator's state is an Ensemble. */
bool ensemble_explain(Explainer *explainer, Arena *arena, Error *err);

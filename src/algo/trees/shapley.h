/* Explains a prediction by each column's Shapley value. */
#pragma once

#include "ensemble.h"
#include "fitd/algo/explainer.h"

typedef struct TreeShap TreeShap;

/* The trees belong to the outputs in turn. An output is the sum of its trees, divided by
 * `divisor`. If there are several outputs, a row's label says which to explain. */
typedef struct {
    size_t outputs;
    double divisor;
} TreeSum;

/* Sets the explainer's state to a TreeShap, and its cost. */
bool tree_shap_prepare(const Ensemble *ensemble, TreeSum sum, Explainer *explainer, Arena *arena,
                       Error *err);

/* For Explainer.explain_rows, after tree_shap_prepare. */
bool tree_shap_explain(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                       Error *err);

/* For Algorithm.explain, where the estimator's state is an Ensemble. */
bool ensemble_explain(Explainer *explainer, Arena *arena, Error *err);

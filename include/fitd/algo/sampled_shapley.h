/* Estimates Shapley values from a model's predictions alone (Strumbelj and Kononenko, 2014).
 *
 * Start from a row of the explainer's background, and give it the explained row's columns
 * one at a time, in a random order. Each column is credited with the change that it makes. The
 * credits of every such walk sum to the row's output less the background's, so their mean adds up
 * exactly. The orders are seeded, and the same for every row. */
#pragma once

#include "fitd/algo/explainer.h"

/* The target, the log odds of two classes, or the logit of more. */
static inline Quantity additive_quantity(const ProblemShape *shape)
{
    size_t n_classes = shape->classes.count;
    return n_classes == 0 ? QUANTITY_TARGET : n_classes == 2 ? QUANTITY_LOG_ODDS : QUANTITY_LOGIT;
}

/* Completes an explainer whose estimator and background are set. It explains the estimator's
 * scores if it has those, and otherwise its additive_quantity. */
bool sampled_shapley_explainer(PredictFunction *predict, Explainer *explainer, Arena *arena,
                               Error *err);

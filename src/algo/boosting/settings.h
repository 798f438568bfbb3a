/* The parameters of gradient boosting, and their values once the defaults that depend on the table
 * are resolved. */
#pragma once

#include "loss.h"

enum { EARLY_STOPPING_OFF, EARLY_STOPPING_ON, EARLY_STOPPING_AUTO };
enum { GROW_BEST_FIRST, GROW_SYMMETRIC };

typedef struct {
    int loss, early_stopping, grow_policy;
    double quantile, learning_rate, l2_regularization, max_features, subsample;
    int64_t max_iter, max_leaf_nodes, max_depth, min_samples_leaf, max_bins;
    bool extra_trees;
    const ParamTree *monotonic_cst, *class_weight;
} BoostingParams;

typedef struct {
    BoostingLoss loss;
    double learning_rate;
    size_t max_rounds, max_bins;
    LearnerSettings learner;
} BoostingSettings;

BoostingLoss boosting_loss_of(const ProblemShape *shape);

/* Also checks the parameters against the problem. */
bool boosting_settings_of(const Problem *problem, Arena *arena, BoostingSettings *out, Error *err);

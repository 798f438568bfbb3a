/* Chooses a blend of trials that have run, from their held-out predictions, by greedy selection
 * with replacement (Caruana et al., 2004). Each step adds the trial that lowers the blend's loss
 * most. */
#pragma once

#include "validate.h"

typedef struct {
    size_t count;
    const double *weights; /* of each trial; 0 for one that is no member */

    /* The blend's predictions for the held-out rows. The first use the weights above, which were
     * chosen on those rows. In the second, each part of the rows has weights that were chosen on
     * the other parts, so that their score is a fair one. */
    LabelledPredictions fitted, cross_fitted;
} BlendChoice;

/* `count` is 0 if no trial can be blended. The results go into the arena. */
bool blend_choose(const Trial *trials, size_t n_trials, Progress progress, Arena *arena,
                  BlendChoice *out, Error *err);

/* The `params` of the blend algorithm for that choice. */
bool blend_settings(const Trial *trials, size_t n_trials, const BlendChoice *choice, cJSON **out,
                    Error *err);

/* Sends rows down the trees and averages the leaves that they reach. */
#pragma once

#include "ensemble.h"

/* The rows that each tree was grown on, a bit for each. */
typedef struct {
    uint64_t *words;
    size_t stride; /* the words of one tree */
} Bags;

/* For at most PREDICT_BLOCK_ROWS rows. With `bags`, a tree has no say on its own rows, and a row
 * that is left with no votes gets NaN. */
bool ensemble_vote(const Ensemble *ensemble, const Features *x, Rows rows, const Bags *bags,
                   Outputs out, Error *err);

/* For Algorithm.predict. */
bool ensemble_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err);

/* The binned features and the samples, which all the trees of one fit share. */
#pragma once

#include "binning.h"
#include "settings.h"

/* A training row as one tree sees it. Its sample weight is copies times the weight of
 * its class, or copies alone for regression. */
typedef struct {
    uint32_t row;
    uint32_t
        copies; /* how often the bootstrap drew the row; without one, its weight as an integer */
    union {
        uint32_t label;
        double target; /* multiplied by 2^TrainingSet.target_shift */
    };
} TreeSample;

typedef struct {
    const Problem *problem;
    TreeSettings settings;
    size_t n_classes; /* 0 for regression */
    size_t n_features, max_levels;
    const BinnedFeature *binned;      /* one for each feature */
    const uint32_t *features_by_name; /* in order of name, so that column order changes no tree */

    TreeSample *samples; /* one for each row whose weight is above 0 */
    size_t n_samples;
    uint32_t *table_rows; /* maps TreeSample.row to the row of the table */
    int target_shift;     /* keeps sums of squares within the range of a double */

    /* True if the gain of a split follows from one weighted sum on each side: the sum of the
     * targets for regression, or the weight of the second class for two-class Gini. Otherwise a
     * weight is kept for each class. */
    bool single_sum;
    bool integer_weights; /* every class and row weighs 1, so sample weights are small integers */
    const double *xlog2x; /* w log2(w) for each integer w, for entropy with integer weights */
} TrainingSet;

bool training_set_new(const Problem *problem, const TreeSettings *settings, Progress progress,
                      Arena *arena, TrainingSet *out, Error *err);
double training_set_bytes(const Problem *problem, const TreeSettings *settings);

/* Renumbers the rows in the current order of the samples, and moves their bins to match. The
 * bins of a node's rows are then adjacent in memory. */
bool training_set_renumber(TrainingSet *data, Error *err);

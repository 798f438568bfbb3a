/* Picks the setting to train, and finds how it will score on fresh rows.
 *
 * Unless the request says how to validate:
 *
 *  1. Every setting is scored on shuffled splits, which keep duplicates together, and rows with one
 * ID.
 *  2. If the table has dates, the best is scored by time too. Where that is clearly worse, the rows
 *     are a series: validation by time takes the place of the first, and picks the setting again.
 *  3. The best is scored on new groups: unseen values of a column such as store_id or, with no such
 *     column, stretches of neighbouring rows.
 *  4. Its probabilities may be calibrated, and its columns' importances are measured.
 *
 * With validation=none, an algorithm that stops early still goes through steps 1 and 2, to find its
 * number of rounds. The scores are then not kept. */
#pragma once

#include "cross_validation.h"
#include "leaderboard.h"
#include "model/inspection/permutation.h"

typedef struct {
    /* Set by planning. */
    MetricChoice metrics;
    Candidates candidates;

    Trial best;              /* the setting to train, with its rounds if it stops early */
    Leaderboard leaderboard; /* of a search that could be validated */

    CrossValidation validation;
    Difference over_baseline;

    /* The validation as it was before step 2, so that versions are compared on splits of one
     * kind. */
    CrossValidation first;
    const char *stable_time; /* a time column by which step 2 scored no worse, or NULL */

    CrossValidation new_groups;
    bool worse_on_new_groups;

    Calibration calibration;
    Permutations permutations;
} ModelSelection;

/* Makes the splits of step 1, or those that the request names. `hashes` are the hashes of the rows'
 * features. If it is NULL, as in planning, duplicates are not looked for. */
bool first_splits(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                  Arena *arena, Splits *out, Warnings *warnings, Error *err);

/* Completes `out`, whose metrics and candidates must be set. The results go into the arena. */
bool select_model(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                  Progress progress, Arena *arena, ModelSelection *out, Warnings *warnings,
                  Error *err);

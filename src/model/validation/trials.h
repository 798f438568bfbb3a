/* Runs trials: fits each recipe on each split, and predicts the rows that the split holds out.
 *
 * An algorithm that stops early is fitted on every split until that split's held-out loss stops
 * falling. One number of rounds is then chosen from all the splits' losses together, and every
 * split predicts with it. A number for each split would fit its rows' noise, and flatter the score.
 */
#pragma once

#include "model/inspection/permutation.h"
#include "validate.h"

typedef struct {
    const Examples *examples;
    const Splits *splits;
    const ScoredRows *scored;
    Arena *arena; /* receives the results */

    /* If set, every trial runs on the first split before any runs on the others, and those that are
     * far behind by this metric are dropped. */
    const ScoringMetric *drop_by;

    const char *stage; /* if set, progress reports it with the name of the running trial */

    const Permutations *permutations; /* if set, the one trial's fits are measured for these */
    size_t max_training_rows;         /* of a split; 0 for no limit */
} TrialSetup;

/* The encoder is fitted afresh for each fit. A trial whose `rounds` is set runs just so many. */
bool trials_run(Trial *trials, size_t count, const TrialSetup *setup, Progress progress,
                Error *err);

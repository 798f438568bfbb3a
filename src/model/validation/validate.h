/* Scores recipes on rows that they were not trained on. */
#pragma once

#include "metrics.h"
#include "splits.h"

/* One recipe's run over the splits. */
typedef struct {
    const Recipe *recipe;
    size_t fit_bytes; /* the estimated peak of one fit */

    /* Set by trials_run. */
    LabelledPredictions held_out; /* the scored rows of all splits, split after split */
    const char *failure;          /* why a fit failed, or NULL; if set, held_out is not valid */
} Trial;

/* The rows that the splits score, split after split. */
typedef struct {
    uint32_t *rows;
    size_t *starts;            /* of each split, and the end of the last */
    LabelledPredictions truth; /* only the true values are set */
} ScoredRows;

bool scored_rows_of(const Examples *examples, const Splits *splits, Arena *arena, ScoredRows *out,
                    Error *err);

/* Runs every trial on every split, fitting the encoder afresh each time. The results go into the
 * arena. */
bool trials_run(Trial *trials, size_t count, const Examples *examples, const Splits *splits,
                const ScoredRows *scored, Progress progress, Arena *arena, Error *err);

/* The estimated peak bytes of trials_run and of the final fit, not counting the examples. */
size_t trials_peak_bytes(const Trial *trials, size_t count, const Examples *examples,
                         const Splits *splits);

/* Whether the training could fit in the budget by itself, allowing for overestimates of its
 * fits. */
bool trials_may_fit(const Trial *trials, size_t count, const Examples *examples,
                    const Splits *splits);

/* The baseline's predictions for the scored rows: the class fractions or the mean of each split's
 * training rows. With no splits, it predicts all the rows from their own fractions or mean. */
bool baseline_of(const Examples *examples, const Splits *splits, const ScoredRows *scored,
                 Arena *arena, LabelledPredictions *out, Error *err);

bool baseline_scores_of(const LabelledPredictions *baseline, Scores *out, Error *err);

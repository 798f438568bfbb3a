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
    const char *failure; /* why the recipe does not suit some split; then it has no held_out */
} Trial;

/* The rows that the splits score, split after split. */
typedef struct {
    uint32_t *rows;
    size_t *starts;              /* of each split, and the end of the last */
    LabelledPredictions answers; /* with no predictions */
} ScoredRows;

bool scored_rows_of(const Examples *examples, const Splits *splits, Arena *arena, ScoredRows *out,
                    Error *err);

/* Each split refits the encoder too. The results go into the arena. */
bool trials_run(Trial *trials, size_t count, const Examples *examples, const Splits *splits,
                const ScoredRows *scored, Progress progress, Arena *arena, Error *err);

/* The estimated peak of that call and of one more fit, beyond the examples themselves. */
size_t training_peak(const Trial *trials, size_t count, const Examples *examples,
                     const Splits *splits);

/* Whether it could fit the budget alone, if its fits take less than was planned. */
bool training_may_fit(const Trial *trials, size_t count, const Examples *examples,
                      const Splits *splits);

/* The same rows as a trial's, predicted without the features: as the commonest class or the mean of
 * each split's training rows. With no splits, all the rows, from themselves. */
bool baseline_of(const Examples *examples, const Splits *splits, const ScoredRows *scored,
                 Arena *arena, LabelledPredictions *out, Error *err);

bool baseline_scores_of(const LabelledPredictions *baseline, Scores *out, Error *err);

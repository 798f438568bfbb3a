/* What validation works on: trials, the rows that they score, the baseline for those rows, and the
 * memory that it will all take. trials.h runs it. */
#pragma once

#include "metrics.h"
#include "splits.h"

/* One recipe's run over the splits. */
typedef struct {
    const Recipe *recipe;
    size_t fit_bytes; /* the estimated peak of one fit */
    double work;      /* a rough measure of one fit's time, to divide progress by */
    bool may_blend;

    /* Set by trials_run. */
    LabelledPredictions held_out; /* the scored rows of all splits, split after split */
    const char *failure;          /* why a fit failed, or NULL; if set, held_out is not valid */
    bool dropped;                 /* after the first split, which is then all that held_out has */
    double min_probability;       /* as in its estimators */

    /* If it has rows, these rank the trial in place of held_out. A blend is ranked with the weights
     * that fit best, as the best of the single models is picked by its luckiest score. */
    LabelledPredictions ranked;

    /* If the algorithm stops early: the best number of rounds, and the held-out loss after each. */
    size_t rounds;
    const double *losses;
    size_t n_losses;
} Trial;

/* The final fit has more rows than a split, and so starts to overfit later. */
static inline size_t final_rounds(const Trial *trial)
{
    return trial->rounds + trial->rounds / 10;
}

static inline bool trial_is_complete(const Trial *trial)
{
    return !trial->failure && !trial->dropped;
}

/* The rows that the splits score, split after split. */
typedef struct {
    uint32_t *rows;
    size_t *starts;            /* of each split, and the end of the last */
    LabelledPredictions truth; /* only the true values are set */
} ScoredRows;

bool scored_rows_of(const Examples *examples, const Splits *splits, Arena *arena, ScoredRows *out,
                    Error *err);

static inline Rows rows_scored_by(const ScoredRows *scored, size_t split)
{
    return (Rows){scored->starts[split], scored->starts[split + 1] - scored->starts[split]};
}

/* The outputs for each row: enough for any supervised estimator, and for the baseline. */
static inline size_t widest_output(const Examples *examples)
{
    return MAX(examples->classes.names.count, 1);
}

/* How many fits of this size may run side by side. */
size_t fits_at_once(size_t fits, size_t fit_bytes);

/* The estimated peak bytes of trials_run and of the final fit, not counting the examples. */
size_t trials_peak_bytes(const Trial *trials, size_t count, const Examples *examples,
                         const Splits *splits);

/* Whether the training could fit in the budget by itself, allowing for overestimates of its
 * fits. */
bool trials_may_fit(const Trial *trials, size_t count, const Examples *examples,
                    const Splits *splits);

/* The same, with no such allowance. */
bool trials_surely_fit(const Trial *trials, size_t count, const Examples *examples,
                       const Splits *splits);

/* The baseline's predictions for the scored rows: the class fractions or the mean of each split's
 * training rows. With no splits, it predicts all the rows from their own fractions or mean. */
bool baseline_of(const Examples *examples, const Splits *splits, const ScoredRows *scored,
                 Arena *arena, LabelledPredictions *out, Error *err);

bool baseline_scores_of(const LabelledPredictions *baseline, Scores *out, Error *err);

/* The result of validating one recipe on one set of splits. */
#pragma once

#include "significance.h"
#include "validate.h"

typedef struct {
    Splits splits; /* with a count of 0, the rest is unset */
    ScoredRows scored;
    LabelledPredictions held_out, baseline;
    Scores scores; /* after a search, corrected for selection bias */
    Scores baseline_scores;
    const uint32_t *groups; /* of the scored rows, or NULL */
} CrossValidation;

static inline bool is_validated(const CrossValidation *validation)
{
    return validation->splits.count > 0;
}

/* Computes everything that does not depend on the recipe. If any split would score no row, it sets
 * the count of splits to 0. */
bool cross_validation_open(const Examples *examples, Splits splits, Arena *arena,
                           CrossValidation *out, Error *err);

/* Takes the predictions of a trial that ran on these splits, and scores them. If the trial failed,
 * it sets the count of splits to 0. */
bool cross_validation_adopt(CrossValidation *validation, const Trial *trial, Error *err);

/* Compares the model with the baseline, to test whether it has learnt anything. */
bool gain_over_baseline(const CrossValidation *validation, ScoringMetric metric, Progress progress,
                        Difference *out, Error *err);

/* The standard errors of the validation's scores. */
bool score_errors(const CrossValidation *validation, Progress progress, Scores *out, Error *err);

/* For each of the examples' rows, its position among the scored rows, or NO_CODE. */
bool scored_positions(const CrossValidation *validation, size_t rows, Arena *arena, uint32_t **out,
                      Error *err);

/* Whether `validation` scores clearly worse than `reference`, on the rows that both score. */
bool scores_clearly_worse(const CrossValidation *validation, const CrossValidation *reference,
                          size_t rows, ScoringMetric metric, Progress progress, bool *out,
                          Error *err);

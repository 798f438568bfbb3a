/* The stored lists of nonconformity scores, from which a cutoff is read for any coverage. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/bundle.h"

/* The scores of some rows' true values. It is empty if there were no such rows. */
typedef struct {
    size_t rows;          /* with weights, their effective count, which may be less than `count` */
    size_t count;         /* the length of each array: all the rows, or evenly spaced quantiles */
    const double *scores; /* in ascending order */
    const uint32_t *tie_breakers; /* ascending among equal scores; or NULL */
} ScoreList;

typedef struct {
    ScoreList all;
    const ScoreList *strata; /* one for each stratum; NULL if there are no strata */
} ConformalScores;

/* Which predictions were scored. */
typedef enum {
    SCORES_HELD_OUT,  /* those of the splits' models */
    SCORES_FITTED,    /* the final model's, for the same rows */
    SCORES_NEW_GROUPS /* those of models that never saw the row's group */
} ScoreSource;

/* A score for each of `count` rows, in any order. */
typedef struct {
    size_t count;
    const double *scores, *weights;
    const uint32_t *strata;
    size_t n_strata;
    const Features *x;
    const uint32_t *rows; /* in `x` */
} RowScores;

/* A pseudo-random number that breaks ties between scores. It is a hash of the row's features, so it
 * is the same on every call. */
uint32_t tie_breaker_of(const Features *x, size_t row);

bool conformal_scores_store(const RowScores *scored, ScoreSource source, Bundle *record,
                            Error *err);

/* The lists are empty if the record has none from this source. */
bool conformal_scores_load(const Bundle *record, ScoreSource source, size_t n_strata, Arena *arena,
                           ConformalScores *out, Error *err);

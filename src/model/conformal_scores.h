/* The nonconformity scores of conformal prediction. A score says how badly a value of y fits a
 * prediction. For regression it is their distance. For classification it is minus the probability
 * or score that the model gives the class (Sadinle, Lei and Wasserman, 2019). */
#pragma once

#include "model/validation/metrics.h"
#include "model/validation/splits.h"

/* The scores of the true values of the validated rows. `rows` is 0 if the model was not
 * validated. */
typedef struct {
    size_t rows;  /* with weights, their effective count, which may be less than `count` */
    size_t count; /* the length of each array: all the rows, or evenly spaced quantiles */
    const double *held_out;       /* from the splits' models, in ascending order */
    const double *fitted;         /* from the final model; NULL if the record has none */
    const uint32_t *tie_breakers; /* for `fitted`; ascending among equal scores */
} ConformalScores;

/* A pseudo-random number that breaks ties between scores. It is a hash of the row's features, so it
 * is the same on every call. */
uint32_t tie_breaker_of(const Features *x, size_t row);

typedef enum { CONFORMAL_VALIDATION, CONFORMAL_NEW_GROUPS } ConformalSource;

bool conformal_scores_store(const LabelledPredictions *held_out, ConformalSource source,
                            Bundle *record, Error *err);

/* `predictions` has the final model's predictions for `x`, which is all the examples. */
bool conformal_scores_store_fitted(const LabelledPredictions *predictions, const Features *x,
                                   const Splits *splits, Bundle *record, Error *err);

bool conformal_scores_load(const Bundle *record, ConformalSource source, ConformalScores *out,
                           Error *err);

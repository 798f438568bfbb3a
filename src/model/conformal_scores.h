/* The scores behind conformal prediction. An answer's score says how badly it fits the prediction:
 * its distance from it, or minus the value given to its class (Sadinle, Lei and Wasserman, 2019).
 */
#pragma once

#include "model/validation/metrics.h"
#include "model/validation/splits.h"

/* How far the predictions for the validated rows missed. With no rows, there were none. */
typedef struct {
    size_t rows;
    size_t count;                 /* of each array, which has all the rows or evenly spaced ranks */
    const double *held_out;       /* rising scores, by the splits' models */
    const double *fitted;         /* the same by the final model; NULL if the record has none */
    const uint32_t *tie_breakers; /* of `fitted`, rising within each tie */
} ConformalScores;

double class_score(const double *values, size_t outputs, size_t class);

/* Settles ties. It depends on the row's features alone, so it is the same on every call. */
uint32_t tie_breaker_of(const Features *x, size_t row);

typedef enum { CONFORMAL_VALIDATION, CONFORMAL_NEW_GROUPS } ConformalSource;

bool conformal_scores_store(const LabelledPredictions *held_out, ConformalSource source,
                            Bundle *record, Error *err);

/* `predictions` has the final model's predictions for `x`, which is all the examples. */
bool conformal_scores_store_fitted(const LabelledPredictions *predictions, const Features *x,
                                   const Splits *splits, Bundle *record, Error *err);

bool conformal_scores_load(const Bundle *record, ConformalSource source, ConformalScores *out,
                           Error *err);

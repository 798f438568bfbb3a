/* What a model keeps for conformal prediction. A nonconformity score says how badly a value of y
 * fits a prediction. For regression it is their distance, divided by the row's spread (Lei and
 * others, 2018). For classification it is minus the probability or score that the model gives the
 * class (Sadinle, Lei and Wasserman, 2019). serving/conformal.c turns the scores into regions. */
#pragma once

#include "model/encoder/encoder.h"
#include "model/validation/cross_validation.h"
#include "spread.h"
#include "strata.h"

/* The scores for rows whose group, such as a store, training never saw. */
typedef struct {
    size_t count;    /* of the groups that were scored; 0 if the model has no such feature */
    size_t category; /* the group column's index in Features.codes */
    ConformalScores scores;
} NewGroups;

typedef struct {
    double floor; /* 0 if the target was never negative, and else minus infinity */
    Spread spread;
    ConformalStrata strata;
    ConformalScores held_out; /* empty if the model was not validated */
    ConformalScores fitted;
    NewGroups new_groups;
} Conformal;

/* Raises a prediction or a bound to the floor. NaN stays NaN. */
static inline double floored(const Conformal *conformal, double value)
{
    return value < conformal->floor ? conformal->floor : value;
}

/* `fitted` has the final model's predictions for `x`, which is all the examples as `encoder` gives
 * them. Nothing is stored if there was no validation. */
bool conformal_store(const CrossValidation *validation, const CrossValidation *new_groups,
                     const LabelledPredictions *fitted, const Encoder *encoder, const Features *x,
                     Bundle *record, Error *err);

bool conformal_load(const Bundle *record, const Encoder *encoder, size_t n_classes, Arena *arena,
                    Conformal *out, Error *err);

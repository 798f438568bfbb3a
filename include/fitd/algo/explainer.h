/* Splits a row's output into a base and a contribution from each of the table's columns. */
#pragma once

#include "fitd/algo/algorithm.h"

/* What the parts add up to. */
typedef enum {
    QUANTITY_TARGET,
    QUANTITY_PROBABILITY,
    QUANTITY_LOG_ODDS,     /* of one of two classes */
    QUANTITY_LOGIT,        /* the softmax of all the classes' logits gives their probabilities */
    QUANTITY_SCORE,        /* positive for the class, of two */
    QUANTITY_SUMMED_SCORE, /* of the class against each of the others */
    QUANTITY_COUNT
} Quantity;

/* Of one row. All but the label start as zeros. */
typedef struct {
    uint32_t label; /* the class to explain, if there are classes */
    double base;
    double *contributions; /* for each of the layout's sources */
    double *words;         /* what each of the row's word entries adds, if the explainer says */
} Explanation;

struct Explainer {
    const Estimator *estimator; /* given to Algorithm.explain, which sets the rest */
    const void *state;
    Quantity quantity;
    bool weighs_words;
    size_t row_cost; /* as is Estimator.row_cost */

    /* For a row that the estimator can predict, on any number of threads at once. */
    bool (*explain_row)(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err);
};

/* Turns what speaks for the second of two classes into what speaks for the one explained. */
static inline double explained_sign(const Explainer *explainer, uint32_t label)
{
    return explainer->estimator->shape.classes.count == 2 && label == 0 ? -1 : 1;
}

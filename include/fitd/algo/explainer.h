/* Splits a row's output into a base and a contribution from each of the table's columns. */
#pragma once

#include "fitd/algo/algorithm.h"

/* The quantity that the base and the contributions add up to. */
typedef enum {
    QUANTITY_TARGET,
    QUANTITY_LOG_TARGET,  /* the logarithm of the prediction */
    QUANTITY_SQRT_TARGET, /* its square root, with its sign */
    QUANTITY_PROBABILITY,
    QUANTITY_LOG_ODDS,     /* of one of two classes */
    QUANTITY_LOGIT,        /* the softmax of all the classes' logits gives their probabilities */
    QUANTITY_SCORE,        /* the class's score, as /predict gives it; or an anomaly score */
    QUANTITY_SUMMED_SCORE, /* of the class against each of the others */
    QUANTITY_COUNT
} Quantity;

/* The explanation of one row. The caller sets the label, and zeroes the rest. */
typedef struct {
    uint32_t label; /* the class to explain, if there are classes */
    double base;
    double *contributions; /* for each of the layout's sources */
    double *words; /* the contribution of each of the row's words, if explains_words is set */
} Explanation;

struct Explainer {
    /* Given to Algorithm.explain, which sets the rest. */
    const Estimator *estimator;
    const Features *background; /* rows like the training rows, for sampled contributions */

    const void *state;
    Quantity quantity;
    bool explains_words;
    bool is_estimated; /* the contributions add up, but are sampled */
    size_t row_cost;   /* in the units of Estimator.row_cost */
    size_t setup_cost; /* what a call costs besides, however few its rows */

    /* One of these is set. They explain rows that the estimator can predict, and any number of
     * threads may call them at once. A row's explanation does not depend on its batch. */
    bool (*explain_row)(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err);
    bool (*explain_rows)(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                         Error *err);
};

/* Callers should ask for this many rows at a time, since some explainers work on them together. */
enum { EXPLAIN_BLOCK_ROWS = 64 };

/* Explains from 1 to EXPLAIN_BLOCK_ROWS rows. The first row's explanation is at index 0. */
static inline bool explainer_run(const Explainer *explainer, const Features *x, Rows rows,
                                 Explanation *out, Error *err)
{
    if (explainer->explain_rows)
        return explainer->explain_rows(explainer, x, rows, out, err);
    for (size_t i = 0; i < rows.count; i++)
        TRY(explainer->explain_row(explainer, x, rows.first + i, &out[i], err));
    return true;
}

/* A binary model scores its second class. Returns -1 if the first class is being explained, and
 * 1 otherwise. */
static inline double explained_sign(const Explainer *explainer, uint32_t label)
{
    return explainer->estimator->shape.classes.count == 2 && label == 0 ? -1 : 1;
}

/* Scores predictions against the truth, with scikit-learn's definitions.
 *
 * The held-out rows of all splits are scored together, with two exceptions. The AUC compares only
 * rows of one split: each split's model has its own intercept, which is lowest just where the most
 * positives were held out. And by time, R2 is measured against each period's own mean, as it will
 * be on the rows of the next period. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "model/classes.h"
#include "roc.h"

/* Above this, a confusion matrix is too large to read and an AUC for each class is slow. */
enum { MAX_DETAILED_CLASSES = 100 };

/* Predictions for some rows, beside their answers. */
typedef struct {
    size_t rows;
    const Classes *classes;
    const uint32_t *labels; /* the truth: for classification */
    const double *targets;  /* or for regression */
    Outputs predicted;
    ValueKind value_kind;
    size_t outputs;

    /* Set where validation made the predictions. */
    const uint32_t *splits; /* for each row, the split whose model predicted it */
    size_t n_splits;
    bool by_time;
} Scorecard;

/* The metrics that are one number. */
typedef enum {
    MEASURE_ACCURACY,
    MEASURE_BALANCED_ACCURACY,
    MEASURE_F1_MACRO,
    MEASURE_LOG_LOSS,
    MEASURE_AUC,
    MEASURE_R2,
    MEASURE_RMSE,
    MEASURE_MAE,
    MEASURES
} Measure;

extern const char *const measure_names[MEASURES + 1];

static inline Task measure_task(Measure measure)
{
    return measure < MEASURE_R2 ? TASK_CLASSIFICATION : TASK_REGRESSION;
}

/* How far the value is from a perfect score, so that less is always better. An undefined value is
 * the worst. */
static inline double loss_of(Measure measure, double value)
{
    bool is_loss = measure == MEASURE_LOG_LOSS || measure == MEASURE_RMSE || measure == MEASURE_MAE;
    return isnan(value) ? INFINITY : is_loss ? value : 1 - value;
}

/* NAN where a measure is undefined or belongs to the other task. */
typedef struct {
    double of[MEASURES];
} Scores;

Scores scores_undefined(void);

/* The AUC needs a sort, so it is found only if asked for. */
bool scores_of(const Scorecard *card, bool with_auc, Scores *out, Error *err);

typedef struct {
    Roc *items;
    size_t count;
} Curves;

/* The scores with the AUC, whose sorts also trace these curves. Each comes with its class set, and
 * they are in order of class. */
bool scores_with_curves(const Scorecard *card, Curves curves, Scores *out, Error *err);

/* The rows that are of a class, that were predicted to be, and both. */
typedef struct {
    double actual, predicted, right;
} Tally;

void tally_classes(const Scorecard *card, Tally *tallies);

/* Gives a card that has its answers room for predictions of `outputs` values a row. */
bool scorecard_make_room(Scorecard *card, size_t outputs, Arena *arena, Error *err);

/* Predicts a run of the card's rows without their features, from the mean of some training rows or
 * their share of each class. */
void scorecard_guess(Scorecard *card, Rows rows, const double *prior);

/* A probability of exactly 0 counts as `for_zero`. */
double log_loss(const Scorecard *card, double for_zero);

/* The Brier score of a row if its class were `label`. A model with no probabilities is taken to
 * be sure of the class that it predicts. */
double brier_score(const Scorecard *card, size_t row, uint32_t label);

/* Of a row: that score for its true class, or the square of a regression's error. */
double squared_error(const Scorecard *card, size_t row);
double mean_squared_error(const Scorecard *card);

/* Some of the rows, which may repeat, copied into the arena. */
bool scorecard_take(const Scorecard *card, const uint32_t *rows, size_t count, Arena *arena,
                    Scorecard *out, Error *err);

/* Two cards' predictions for the same rows, which are at these places in each. Both copies take the
 * splits of the first, so that their metrics compare the same rows with one another. */
bool scorecards_pair(const Scorecard *first, const uint32_t *in_first, const Scorecard *second,
                     const uint32_t *in_second, size_t count, Arena *arena, Scorecard *first_out,
                     Scorecard *second_out, Error *err);

/* Each writes members into an open object: the task's measures; `confusion` and `per_class`, if
 * there are classes; and both together. */
void write_scores(Writer *out, Task task, Scores scores);
bool write_class_counts(Writer *out, const Scorecard *card, Error *err);
bool metrics_write(const Scorecard *card, Scores scores, Writer *out, Error *err);

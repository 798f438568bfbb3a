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
} LabelledPredictions;

/* The metrics that are one number. */
typedef enum {
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_F1_MACRO,
    METRIC_LOG_LOSS,
    METRIC_AUC,
    METRIC_R2,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_COUNT
} Metric;

extern const char *const metric_names[METRIC_COUNT + 1];

static inline Task metric_task(Metric metric)
{
    return metric < METRIC_R2 ? TASK_CLASSIFICATION : TASK_REGRESSION;
}

/* How far the value is from a perfect score, so that less is always better. An undefined value is
 * the worst. */
static inline double loss_of(Metric metric, double value)
{
    bool is_loss = metric == METRIC_LOG_LOSS || metric == METRIC_RMSE || metric == METRIC_MAE;
    return isnan(value) ? INFINITY : is_loss ? value : 1 - value;
}

/* NAN where a measure is undefined or belongs to the other task. */
typedef struct {
    double of[METRIC_COUNT];
} Scores;

Scores scores_undefined(void);

/* The AUC needs a sort, so it is found only if asked for. */
bool scores_of(const LabelledPredictions *predictions, bool with_auc, Scores *out, Error *err);

typedef struct {
    Roc *items;
    size_t count;
} Curves;

/* The scores with the AUC, whose sorts also trace these curves. Each comes with its class set, and
 * they are in order of class. */
bool scores_with_curves(const LabelledPredictions *predictions, Curves curves, Scores *out,
                        Error *err);

/* The rows that are of a class, that were predicted to be, and both. */
typedef struct {
    double actual, predicted, correct;
} ClassCounts;

void count_by_class(const LabelledPredictions *predictions, ClassCounts *class_counts);

/* Gives a card that has its answers room for predictions of `outputs` values a row. */
bool predictions_make_room(LabelledPredictions *predictions, size_t outputs, Arena *arena,
                           Error *err);

/* Predicts a run of the card's rows without their features, from the mean of some training rows or
 * their share of each class. */
void predictions_guess(LabelledPredictions *predictions, Rows rows, const double *prior);

/* A probability of exactly 0 counts as `for_zero`. */
double log_loss(const LabelledPredictions *predictions, double for_zero);

/* The Brier score of a row if its class were `label`. A model with no probabilities is taken to
 * be sure of the class that it predicts. */
double brier_score(const LabelledPredictions *predictions, size_t row, uint32_t label);

/* Of a row: that score for its true class, or the square of a regression's error. */
double squared_error(const LabelledPredictions *predictions, size_t row);
double mean_squared_error(const LabelledPredictions *predictions);

/* Some of the rows, which may repeat, copied into the arena. */
bool predictions_take(const LabelledPredictions *predictions, const uint32_t *rows, size_t count,
                      Arena *arena, LabelledPredictions *out, Error *err);

/* Two cards' predictions for the same rows, which are at these places in each. Both copies take the
 * splits of the first, so that their metrics compare the same rows with one another. */
bool predictions_pair(const LabelledPredictions *first, const uint32_t *in_first,
                      const LabelledPredictions *second, const uint32_t *in_second, size_t count,
                      Arena *arena, LabelledPredictions *first_out, LabelledPredictions *second_out,
                      Error *err);

/* Each writes members into an open object: the task's measures; `confusion` and `per_class`, if
 * there are classes; and both together. */
void write_scores(Writer *out, Task task, Scores scores);
bool write_class_counts(Writer *out, const LabelledPredictions *predictions, Error *err);
bool metrics_write(const LabelledPredictions *predictions, Scores scores, Writer *out, Error *err);

/* Scores predictions against the truth, with scikit-learn's definitions.
 *
 * The held-out rows of all splits are scored together, with two exceptions. The AUC compares only
 * rows of one split: each split's model has its own intercept, which is lowest just where the most
 * positives were held out. And in validation by time, R2 is measured against each period's own
 * mean, as it will be on the rows of the next period. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/base/pool.h"
#include "model/classes.h"
#include "roc.h"

/* Above this, a confusion matrix is too large to read and an AUC for each class is slow. */
enum { MAX_DETAILED_CLASSES = 100 };

/* Predictions for some rows, with their true values. */
typedef struct {
    size_t rows;
    const Classes *classes;
    const uint32_t *labels; /* the true classes, for classification */
    const double *targets;  /* the true values, for regression */
    Outputs predicted;
    ValueKind value_kind;
    size_t outputs;

    /* Set where validation made the predictions. */
    const uint32_t *splits; /* for each row, the split whose model predicted it */
    size_t n_splits;
    bool by_time;

    const double *weights; /* of each row; NULL if all are 1 */
} LabelledPredictions;

static inline double predictions_weight(const LabelledPredictions *predictions)
{
    return total_weight(predictions->weights, predictions->rows);
}

/* Whatever is fitted to held-out predictions is scored on each of these parts of them, after a fit
 * to the other parts. */
enum { CROSS_FITTING_PARTS = 5 };

static inline size_t cross_fitting_part(const LabelledPredictions *held_out, size_t row)
{
    return (held_out->n_splits >= CROSS_FITTING_PARTS ? held_out->splits[row] : row) %
           CROSS_FITTING_PARTS;
}

/* roc_trace, by each row's probability or score for the class. */
bool rank_for_class(const LabelledPredictions *predictions, uint32_t class, Arena *arena,
                    OperatingCurve *operating, Roc *roc, Error *err);

/* The metrics that are one number. */
typedef enum {
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_F1_MACRO,
    METRIC_LOG_LOSS,
    METRIC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_BRIER,
    METRIC_R2,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_COUNT
} ScoringMetric;

extern const char *const metric_names[METRIC_COUNT + 1];

static inline Task metric_task(ScoringMetric metric)
{
    return metric < METRIC_R2 ? TASK_CLASSIFICATION : TASK_REGRESSION;
}

static inline bool metric_needs_sort(ScoringMetric metric)
{
    return metric == METRIC_AUC || metric == METRIC_AVERAGE_PRECISION;
}

static inline bool metric_needs_probabilities(ScoringMetric metric)
{
    return metric == METRIC_LOG_LOSS || metric == METRIC_BRIER;
}

/* How far the value is from a perfect score, so that less is always better. An undefined value is
 * the worst. */
static inline double loss_of(ScoringMetric metric, double value)
{
    bool is_loss = metric == METRIC_LOG_LOSS || metric == METRIC_BRIER || metric == METRIC_RMSE ||
                   metric == METRIC_MAE;
    return isnan(value) ? INFINITY : is_loss ? value : 1 - value;
}

/* NAN where a metric is undefined or belongs to the other task. */
typedef struct {
    double of[METRIC_COUNT];
} Scores;

Scores scores_undefined(void);

/* The metrics that need a sort are found only if asked for. */
bool scores_of(const LabelledPredictions *predictions, bool sorts, Scores *out, Error *err);

typedef struct {
    const uint32_t *classes; /* in ascending order */
    size_t count;
    /* Gets the curves of classes[index], if it has any. Calls may come from several threads. */
    bool (*plot)(void *context, size_t index, const OperatingCurve *operating, const Roc *roc,
                 Error *err);
    void *context;
} CurvePlotter;

/* Computes all the scores, and has the curves plotted from the same sorts. */
bool scores_with_curves(const LabelledPredictions *predictions, CurvePlotter plotter, Scores *out,
                        Error *err);

/* The weight of the rows that are of a class, of those predicted to be, and of those that are both.
 */
typedef struct {
    double actual, predicted, correct;
} ClassCounts;

void count_by_class(const LabelledPredictions *predictions, ClassCounts *class_counts);

/* Allocates `predicted`, with `outputs` values for each row. The true values must be set. */
bool predictions_allocate(LabelledPredictions *predictions, size_t outputs, Arena *arena,
                          Error *err);

/* Fills some rows with the baseline prediction. `prior` is the mean of y in the training rows, or
 * each class's fraction of them. */
void predictions_fill_baseline(LabelledPredictions *predictions, Rows rows, const double *prior);

/* A probability of exactly 0 counts as `for_zero`. */
double log_loss(const LabelledPredictions *predictions, double for_zero);

/* The Brier score of a row if its class were `label`. A model with no probabilities is taken to
 * give 1 to the class that it predicts. */
double brier_score(const LabelledPredictions *predictions, size_t row, uint32_t label);

/* A row's Brier score for its true class, or its squared error in a regression. */
double squared_error(const LabelledPredictions *predictions, size_t row);
double mean_squared_error(const LabelledPredictions *predictions);

/* Copies the listed rows, which may repeat, into the arena. */
bool predictions_take(const LabelledPredictions *predictions, const uint32_t *rows, size_t count,
                      Arena *arena, LabelledPredictions *out, Error *err);

/* Copies two sets of predictions for the same rows, which are at `in_first` and `in_second`. Both
 * copies get the splits of the first, so that their AUCs compare the same pairs of rows. */
bool predictions_pair(const LabelledPredictions *first, const uint32_t *in_first,
                      const LabelledPredictions *second, const uint32_t *in_second, size_t count,
                      Arena *arena, LabelledPredictions *first_out, LabelledPredictions *second_out,
                      Error *err);

/* These write members into an open object. The first writes the task's metrics. The second writes
 * `confusion`, `per_class` and the rates of selection and error, if there are classes. The third
 * does both. */
void write_scores(Writer *out, Task task, Scores scores);
bool write_class_counts(Writer *out, const LabelledPredictions *predictions, Error *err);
bool metrics_write(const LabelledPredictions *predictions, Scores scores, Writer *out, Error *err);

#include "metrics.h"

#include "fitd/algo/softmax.h"
#include "fitd/base/budget.h"

#include <float.h>

const char *const metric_names[METRIC_COUNT + 1] = {"accuracy", "balanced_accuracy",
                                                    "f1_macro", "log_loss",
                                                    "auc",      "average_precision",
                                                    "brier",    "r2",
                                                    "rmse",     "mae"};

/* The variance of the targets within their splits, pooled, in units of `unit` squared. */
static double variance_within_splits(const LabelledPredictions *predictions, double unit)
{
    double counts[MAX_SPLITS] = {0}, means[MAX_SPLITS] = {0}, squares = 0, freedom = 0;
    for (size_t row = 0; row < predictions->rows; row++) { /* Welford's update */
        uint32_t split = predictions->splits[row];
        double value = predictions->targets[row] / unit, step = value - means[split];
        double weight = weight_or_one(predictions->weights, row);
        freedom += counts[split] > 0;
        counts[split] += weight;
        means[split] += weight * step / counts[split];
        squares += weight * step * (value - means[split]);
    }
    return squares / freedom * (double)(predictions->rows - 1) / predictions_weight(predictions);
}

static void score_regression(const LabelledPredictions *predictions, Scores *out)
{
    /* Errors are summed in units of the targets' spread, so that squares cannot overflow. */
    double deviation =
        weighted_moments(predictions->targets, predictions->weights, predictions->rows).deviation;
    double unit = deviation > 0 ? deviation : 1, absolute = 0, squares = 0;
    for (size_t row = 0; row < predictions->rows; row++) {
        double error = (predictions->predicted.values[row] - predictions->targets[row]) / unit;
        double weight = weight_or_one(predictions->weights, row);
        absolute += weight * fabs(error);
        squares += weight * error * error;
    }
    double rows = predictions_weight(predictions), variance = deviation > 0;
    if (predictions->by_time && predictions->n_splits > 1) {
        double within = variance_within_splits(predictions, unit);
        variance = within > 0 ? within : variance;
    }
    if (predictions->rows > 1) /* one row has no variance to explain */
        out->of[METRIC_R2] = variance > 0 ? 1 - squares / rows / variance : squares == 0;
    out->of[METRIC_RMSE] = unit * sqrt(squares / rows);
    out->of[METRIC_MAE] = unit * (absolute / rows);
}

static double ratio_or_zero(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double f1_of(ClassCounts counts)
{
    return ratio_or_zero(2 * counts.correct, counts.actual + counts.predicted);
}

void count_by_class(const LabelledPredictions *predictions, ClassCounts *class_counts)
{
    memset(class_counts, 0, predictions->classes->names.count * sizeof *class_counts);
    for (size_t row = 0; row < predictions->rows; row++) {
        uint32_t actual = predictions->labels[row], predicted = predictions->predicted.labels[row];
        double weight = weight_or_one(predictions->weights, row);
        class_counts[actual].actual += weight;
        class_counts[predicted].predicted += weight;
        class_counts[actual].correct += weight * indicator(actual == predicted);
    }
}

static void score_labels(const LabelledPredictions *predictions, const ClassCounts *class_counts,
                         Scores *out)
{
    double total = 0, correct = 0, recalls = 0, occurring = 0, f1s = 0, involved = 0;
    for (size_t c = 0; c < predictions->classes->names.count; c++) {
        total += class_counts[c].actual;
        correct += class_counts[c].correct;
        recalls += ratio_or_zero(class_counts[c].correct, class_counts[c].actual);
        occurring += class_counts[c].actual > 0;
        f1s += f1_of(class_counts[c]);
        involved += class_counts[c].actual + class_counts[c].predicted > 0;
    }
    out->of[METRIC_ACCURACY] = correct / total;
    out->of[METRIC_BALANCED_ACCURACY] = recalls / occurring;
    out->of[METRIC_F1_MACRO] = f1s / involved;
}

double log_loss(const LabelledPredictions *predictions, double for_zero)
{
    if (predictions->value_kind != VALUES_PROBABILITIES)
        return NAN;
    double sum = 0;
    for (size_t row = 0; row < predictions->rows; row++) {
        double probability =
            predictions->predicted.values[row * predictions->outputs + predictions->labels[row]];
        sum -= weight_or_one(predictions->weights, row) *
               log(CLAMP(probability > 0 ? probability : for_zero, DBL_EPSILON, 1 - DBL_EPSILON));
    }
    return sum / predictions_weight(predictions);
}

double brier_score(const LabelledPredictions *predictions, size_t row, uint32_t label)
{
    if (predictions->value_kind != VALUES_PROBABILITIES)
        return predictions->predicted.labels[row] == label ? 0 : 2;
    const double *probabilities = predictions->predicted.values + row * predictions->outputs;
    double sum = 0;
    for (size_t c = 0; c < predictions->outputs; c++) {
        double error = probabilities[c] - indicator(c == label);
        sum += error * error;
    }
    return sum;
}

double squared_error(const LabelledPredictions *predictions, size_t row)
{
    if (!predictions->targets)
        return brier_score(predictions, row, predictions->labels[row]);
    double error = predictions->predicted.values[row] - predictions->targets[row];
    return error * error;
}

double mean_squared_error(const LabelledPredictions *predictions)
{
    double sum = 0;
    for (size_t row = 0; row < predictions->rows; row++)
        sum += weight_or_one(predictions->weights, row) * squared_error(predictions, row);
    return sum / predictions_weight(predictions);
}

bool rank_for_class(const LabelledPredictions *predictions, uint32_t class, Arena *arena,
                    OperatingCurve *operating, Roc *roc, Error *err)
{
    g_auto(Arena) scratch = {0};
    double *scores;
    TRY(ARENA_NEW(&scratch, scores, predictions->rows, err));
    for (size_t row = 0; row < predictions->rows; row++)
        scores[row] = class_output(predictions->predicted.values + row * predictions->outputs,
                                   predictions->outputs, class);
    const uint32_t *splits = predictions->n_splits > 1 ? predictions->splits : NULL;
    RankedRows rows = {predictions->rows,    scores, predictions->labels, class,
                       predictions->weights, splits};
    return roc_trace(rows, arena, operating, roc, err);
}

typedef struct {
    uint32_t class;
    bool averaged;  /* its figures count towards the scores */
    size_t plotted; /* its index among the plotter's classes, or NOT_FOUND */
    double auc, average_precision;
} ClassRanking;

typedef struct {
    const LabelledPredictions *predictions;
    CurvePlotter plotter;
    ClassRanking *classes;
} RankingJob;

static bool trace_class(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const RankingJob *job = context;
    ClassRanking *ranking = &job->classes[index];
    g_auto(Arena) arena = {0};
    OperatingCurve operating;
    Roc roc;
    TRY(rank_for_class(job->predictions, ranking->class, &arena, &operating, &roc, err));
    ranking->auc = roc.auc;
    ranking->average_precision = roc.average_precision;
    return ranking->plotted == NOT_FOUND || roc.count == 0 ||
           job->plotter.plot(job->plotter.context, ranking->plotted, &operating, &roc, err);
}

/* Planning allows memory for one ranking, so they run side by side only while the budget has plenty
 * of room. */
static bool trace_classes(RankingJob *job, size_t count, Error *err)
{
    enum { RANKING_BYTES = 64 }; /* for each row: its score, sort keys and point on a curve */
    size_t bytes = MIN(count, parallel_lanes()) * job->predictions->rows * RANKING_BYTES;
    if (budget_used() + bytes <= budget_unreserved() / 2)
        return parallel_for(count, trace_class, job, err);
    for (size_t index = 0; index < count; index++)
        TRY(trace_class(job, index, 0, err));
    return true;
}

/* The AUC and the average precision of the positive class of two, or else the means of each class's
 * against the rest. */
static bool score_ranking(const LabelledPredictions *predictions, const ClassCounts *class_counts,
                          CurvePlotter plotter, Scores *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_classes = predictions->classes->names.count, traced = 0, count = 0;
    bool averages = n_classes <= MAX_DETAILED_CLASSES;
    RankingJob job = {.predictions = predictions, .plotter = plotter};
    TRY(ARENA_NEW(&arena, job.classes, n_classes, err));
    for (uint32_t c = 0; c < n_classes; c++) {
        bool wanted = traced < plotter.count && plotter.classes[traced] == c;
        ClassRanking ranking = {
            .class = c,
            .averaged = n_classes == 2 ? c == predictions->classes->positive : averages,
            .plotted = wanted ? traced++ : NOT_FOUND,
        };
        if (class_counts[c].actual != 0 && (ranking.averaged || wanted))
            job.classes[count++] = ranking;
    }
    TRY(trace_classes(&job, count, err));

    double aucs = 0, precisions = 0, counted = 0;
    for (const ClassRanking *ranking = job.classes; ranking < job.classes + count; ranking++) {
        aucs += ranking->averaged ? ranking->auc : 0;
        precisions += ranking->averaged ? ranking->average_precision : 0;
        counted += ranking->averaged;
    }
    out->of[METRIC_AUC] = aucs / counted;
    out->of[METRIC_AVERAGE_PRECISION] = precisions / counted;
    return true;
}

/* A row for each true class and a column for each predicted one. */
static bool write_confusion(const LabelledPredictions *predictions, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_classes = predictions->classes->names.count;
    double *counts;
    TRY(ARENA_NEW(&arena, counts, n_classes * n_classes, err));
    for (size_t row = 0; row < predictions->rows; row++)
        counts[predictions->labels[row] * n_classes + predictions->predicted.labels[row]] +=
            weight_or_one(predictions->weights, row);
    write_matrix(out, "confusion", counts, n_classes, n_classes);
    return true;
}

static void write_per_class(const LabelledPredictions *predictions, const ClassCounts *class_counts,
                            Writer *out)
{
    write_object(out, "per_class");
    for (size_t c = 0; c < predictions->classes->names.count; c++) {
        write_object(out, predictions->classes->names.items[c]);
        write_number(out, "precision",
                     ratio_or_zero(class_counts[c].correct, class_counts[c].predicted));
        write_number(out, "recall", ratio_or_zero(class_counts[c].correct, class_counts[c].actual));
        write_number(out, "f1", f1_of(class_counts[c]));
        write_number(out, "support", class_counts[c].actual);
        write_end(out);
    }
    write_end(out);
}

static void write_rates(const LabelledPredictions *predictions, const ClassCounts *class_counts,
                        Writer *out)
{
    double total = predictions_weight(predictions), wrong = 0;
    for (size_t c = 0; c < predictions->classes->names.count; c++)
        wrong += class_counts[c].actual - class_counts[c].correct;
    write_number(out, "error_rate", wrong / total);
    if (predictions->outputs > 2)
        return;
    ClassCounts positive = class_counts[predictions->classes->positive];
    write_number(out, "selection_rate", positive.predicted / total);
    write_number(out, "false_positive_rate",
                 (positive.predicted - positive.correct) / (total - positive.actual));
    write_number(out, "false_negative_rate",
                 (positive.actual - positive.correct) / positive.actual);
}

Scores scores_undefined(void)
{
    Scores scores;
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        scores.of[metric] = NAN;
    return scores;
}

/* With no `plotter`, it leaves out the metrics that need a sort. */
static bool score(const LabelledPredictions *predictions, const CurvePlotter *plotter, Scores *out,
                  Error *err)
{
    *out = scores_undefined();
    if (predictions->targets) {
        score_regression(predictions, out);
        return true;
    }
    ClassCounts class_counts[MAX_CLASSES];
    count_by_class(predictions, class_counts);
    score_labels(predictions, class_counts, out);
    out->of[METRIC_LOG_LOSS] = log_loss(predictions, 0);
    if (predictions->value_kind == VALUES_PROBABILITIES)
        out->of[METRIC_BRIER] = /* of two classes, only one is counted */
            mean_squared_error(predictions) / (predictions->outputs == 2 ? 2 : 1);
    return !plotter || score_ranking(predictions, class_counts, *plotter, out, err);
}

bool scores_of(const LabelledPredictions *predictions, bool sorts, Scores *out, Error *err)
{
    return score(predictions, sorts ? &(CurvePlotter){0} : NULL, out, err);
}

bool scores_with_curves(const LabelledPredictions *predictions, CurvePlotter plotter, Scores *out,
                        Error *err)
{
    return score(predictions, &plotter, out, err);
}

void predictions_fill_baseline(LabelledPredictions *predictions, Rows rows, const double *prior)
{
    uint32_t commonest = index_of_largest(prior, predictions->outputs);
    predictions->value_kind = predictions->targets ? VALUES_TARGET : VALUES_PROBABILITIES;
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        memcpy(predictions->predicted.values + row * predictions->outputs, prior,
               predictions->outputs * sizeof *prior);
        if (predictions->labels)
            predictions->predicted.labels[row] = commonest;
    }
}

bool predictions_allocate(LabelledPredictions *predictions, size_t outputs, Arena *arena,
                          Error *err)
{
    predictions->outputs = outputs;
    if (predictions->labels)
        TRY(ARENA_NEW(arena, predictions->predicted.labels, predictions->rows, err));
    return ARENA_NEW(arena, predictions->predicted.values, predictions->rows * outputs, err);
}

bool predictions_take(const LabelledPredictions *predictions, const uint32_t *rows, size_t count,
                      Arena *arena, LabelledPredictions *out, Error *err)
{
    *out = *predictions;
    out->rows = count;
    TRY(out->predicted.values =
            arena_gather(arena, predictions->predicted.values,
                         predictions->outputs * sizeof(double), rows, count, err));
    if (predictions->weights)
        TRY(out->weights =
                arena_gather(arena, predictions->weights, sizeof(double), rows, count, err));
    if (predictions->splits)
        TRY(out->splits =
                arena_gather(arena, predictions->splits, sizeof(uint32_t), rows, count, err));
    if (predictions->targets)
        return (out->targets =
                    arena_gather(arena, predictions->targets, sizeof(double), rows, count, err));
    return (out->labels =
                arena_gather(arena, predictions->labels, sizeof(uint32_t), rows, count, err)) &&
           (out->predicted.labels = arena_gather(arena, predictions->predicted.labels,
                                                 sizeof(uint32_t), rows, count, err));
}

bool predictions_pair(const LabelledPredictions *first, const uint32_t *in_first,
                      const LabelledPredictions *second, const uint32_t *in_second, size_t count,
                      Arena *arena, LabelledPredictions *first_out, LabelledPredictions *second_out,
                      Error *err)
{
    TRY(predictions_take(first, in_first, count, arena, first_out, err));
    TRY(predictions_take(second, in_second, count, arena, second_out, err));
    second_out->splits = first_out->splits;
    second_out->n_splits = first_out->n_splits;
    second_out->by_time = first_out->by_time;
    return true;
}

void write_scores(Writer *out, Task task, Scores scores)
{
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_task(metric) == task)
            write_number(out, metric_names[metric], scores.of[metric]);
}

bool write_class_counts(Writer *out, const LabelledPredictions *predictions, Error *err)
{
    if (predictions->targets)
        return true;
    ClassCounts class_counts[MAX_CLASSES];
    count_by_class(predictions, class_counts);
    write_rates(predictions, class_counts, out);
    if (predictions->classes->names.count <= MAX_DETAILED_CLASSES)
        TRY(write_confusion(predictions, out, err));
    write_per_class(predictions, class_counts, out);
    return true;
}

bool metrics_write(const LabelledPredictions *predictions, Scores scores, Writer *out, Error *err)
{
    write_scores(out, predictions->targets ? TASK_REGRESSION : TASK_CLASSIFICATION, scores);
    return write_class_counts(out, predictions, err);
}

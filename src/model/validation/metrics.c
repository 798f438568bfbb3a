#include "metrics.h"

#include "fitd/algo/odds.h"

#include <float.h>

const char *const measure_names[MEASURES + 1] = {
    "accuracy", "balanced_accuracy", "f1_macro", "log_loss", "auc", "r2", "rmse", "mae"};

/* The variance of the targets within their splits, pooled, in units of `unit` squared. */
static double variance_within_splits(const Scorecard *card, double unit)
{
    double counts[MAX_SPLITS] = {0}, means[MAX_SPLITS] = {0}, squares = 0, freedom = 0;
    for (size_t row = 0; row < card->rows; row++) { /* Welford's update */
        uint32_t split = card->splits[row];
        double value = card->targets[row] / unit, step = value - means[split];
        freedom += counts[split] > 0;
        means[split] += step / ++counts[split];
        squares += step * (value - means[split]);
    }
    return squares / freedom * (double)(card->rows - 1) / (double)card->rows;
}

static void score_regression(const Scorecard *card, Scores *out)
{
    /* Errors are summed in units of the targets' spread, so that squares cannot overflow. */
    double deviation = moments_of(card->targets, card->rows).deviation;
    double unit = deviation > 0 ? deviation : 1, absolute = 0, squares = 0;
    for (size_t row = 0; row < card->rows; row++) {
        double error = (card->predicted.values[row] - card->targets[row]) / unit;
        absolute += fabs(error);
        squares += error * error;
    }
    double rows = (double)card->rows, variance = deviation > 0;
    if (card->by_time && card->n_splits > 1) {
        double within = variance_within_splits(card, unit);
        variance = within > 0 ? within : variance;
    }
    if (card->rows > 1) /* one row has no variance to explain */
        out->of[MEASURE_R2] = variance > 0 ? 1 - squares / rows / variance : squares == 0;
    out->of[MEASURE_RMSE] = unit * sqrt(squares / rows);
    out->of[MEASURE_MAE] = unit * (absolute / rows);
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double f1_of(Tally tally)
{
    return share(2 * tally.right, tally.actual + tally.predicted);
}

void tally_classes(const Scorecard *card, Tally *tallies)
{
    memset(tallies, 0, card->classes->names.count * sizeof *tallies);
    for (size_t row = 0; row < card->rows; row++) {
        uint32_t actual = card->labels[row], predicted = card->predicted.labels[row];
        tallies[actual].actual++;
        tallies[predicted].predicted++;
        tallies[actual].right += actual == predicted;
    }
}

static void score_labels(const Scorecard *card, const Tally *tallies, Scores *out)
{
    double right = 0, recalls = 0, occurring = 0, f1s = 0, involved = 0;
    for (size_t c = 0; c < card->classes->names.count; c++) {
        right += tallies[c].right;
        recalls += share(tallies[c].right, tallies[c].actual);
        occurring += tallies[c].actual > 0;
        f1s += f1_of(tallies[c]);
        involved += tallies[c].actual + tallies[c].predicted > 0;
    }
    out->of[MEASURE_ACCURACY] = right / (double)card->rows;
    out->of[MEASURE_BALANCED_ACCURACY] = recalls / occurring;
    out->of[MEASURE_F1_MACRO] = f1s / involved;
}

double log_loss(const Scorecard *card, double for_zero)
{
    if (card->value_kind != VALUES_PROBABILITIES)
        return NAN;
    double sum = 0;
    for (size_t row = 0; row < card->rows; row++) {
        double probability = card->predicted.values[row * card->outputs + card->labels[row]];
        sum -= log(CLAMP(probability > 0 ? probability : for_zero, DBL_EPSILON, 1 - DBL_EPSILON));
    }
    return sum / (double)card->rows;
}

double brier_score(const Scorecard *card, size_t row, uint32_t label)
{
    if (card->value_kind != VALUES_PROBABILITIES)
        return card->predicted.labels[row] == label ? 0 : 2;
    const double *probabilities = card->predicted.values + row * card->outputs;
    double sum = 1 - 2 * probabilities[label];
    for (size_t c = 0; c < card->outputs; c++)
        sum += probabilities[c] * probabilities[c];
    return sum;
}

double squared_error(const Scorecard *card, size_t row)
{
    if (card->labels)
        return brier_score(card, row, card->labels[row]);
    double error = card->predicted.values[row] - card->targets[row];
    return error * error;
}

double mean_squared_error(const Scorecard *card)
{
    double sum = 0;
    for (size_t row = 0; row < card->rows; row++)
        sum += squared_error(card, row);
    return sum / (double)card->rows;
}

static bool trace_class(const Scorecard *card, uint32_t class, Roc *out, Error *err)
{
    g_auto(Arena) arena = {0};
    double *scores, sign = card->outputs == 1 && class == 0 ? -1 : 1; /* it is the second's score */
    TRY(ARENA_NEW(&arena, scores, card->rows, err));
    for (size_t row = 0; row < card->rows; row++)
        scores[row] =
            sign * card->predicted.values[row * card->outputs + MIN(class, card->outputs - 1)];
    if (card->n_splits > 1)
        return roc_average(scores, card->labels, card->splits, card->rows, class, out, err);
    return roc_trace(scores, card->labels, card->rows, class, out, err);
}

/* The mean over each class against the rest. Of two classes, one tells all. */
static bool find_auc(const Scorecard *card, const Tally *tallies, Curves curves, double *out,
                     Error *err)
{
    size_t n_classes = card->classes->names.count, traced = 0;
    bool averages = n_classes <= MAX_DETAILED_CLASSES;
    double sum = 0, counted = 0;
    for (uint32_t c = 0; c < n_classes; c++) {
        bool wanted = traced < curves.count && curves.items[traced].class == c;
        bool needed = n_classes == 2 ? c == 1 : averages;
        Roc unwanted, *roc = wanted ? &curves.items[traced++] : &unwanted;
        if (tallies[c].actual == 0 || !(needed || wanted))
            continue;
        TRY(trace_class(card, c, roc, err));
        sum += needed ? roc->auc : 0;
        counted += needed;
    }
    *out = sum / counted;
    return true;
}

/* A row for each true class and a column for each predicted one. */
static bool write_confusion(const Scorecard *card, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_classes = card->classes->names.count;
    double *counts;
    TRY(ARENA_NEW(&arena, counts, n_classes * n_classes, err));
    for (size_t row = 0; row < card->rows; row++)
        counts[card->labels[row] * n_classes + card->predicted.labels[row]]++;
    write_matrix(out, "confusion", counts, n_classes, n_classes);
    return true;
}

static void write_per_class(const Scorecard *card, const Tally *tallies, Writer *out)
{
    write_object(out, "per_class");
    for (size_t c = 0; c < card->classes->names.count; c++) {
        write_object(out, card->classes->names.items[c]);
        write_number(out, "precision", share(tallies[c].right, tallies[c].predicted));
        write_number(out, "recall", share(tallies[c].right, tallies[c].actual));
        write_number(out, "f1", f1_of(tallies[c]));
        write_number(out, "support", tallies[c].actual);
        write_end(out);
    }
    write_end(out);
}

Scores scores_undefined(void)
{
    Scores scores;
    for (Measure measure = 0; measure < MEASURES; measure++)
        scores.of[measure] = NAN;
    return scores;
}

/* With no `curves`, it leaves out the AUC. */
static bool score(const Scorecard *card, const Curves *curves, Scores *out, Error *err)
{
    *out = scores_undefined();
    if (card->targets) {
        score_regression(card, out);
        return true;
    }
    Tally tallies[MAX_CLASSES];
    tally_classes(card, tallies);
    score_labels(card, tallies, out);
    out->of[MEASURE_LOG_LOSS] = log_loss(card, 0);
    return !curves || find_auc(card, tallies, *curves, &out->of[MEASURE_AUC], err);
}

bool scores_of(const Scorecard *card, bool with_auc, Scores *out, Error *err)
{
    return score(card, with_auc ? &(Curves){0} : NULL, out, err);
}

bool scores_with_curves(const Scorecard *card, Curves curves, Scores *out, Error *err)
{
    return score(card, &curves, out, err);
}

void scorecard_guess(Scorecard *card, Rows rows, const double *prior)
{
    uint32_t commonest = index_of_largest(prior, card->outputs);
    card->value_kind = card->targets ? VALUES_TARGET : VALUES_PROBABILITIES;
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        memcpy(card->predicted.values + row * card->outputs, prior, card->outputs * sizeof *prior);
        if (card->labels)
            card->predicted.labels[row] = commonest;
    }
}

bool scorecard_make_room(Scorecard *card, size_t outputs, Arena *arena, Error *err)
{
    card->outputs = outputs;
    if (card->labels)
        TRY(ARENA_NEW(arena, card->predicted.labels, card->rows, err));
    return ARENA_NEW(arena, card->predicted.values, card->rows * outputs, err);
}

bool scorecard_take(const Scorecard *card, const uint32_t *rows, size_t count, Arena *arena,
                    Scorecard *out, Error *err)
{
    *out = *card;
    out->rows = count;
    TRY(out->predicted.values = arena_gather(arena, card->predicted.values,
                                             card->outputs * sizeof(double), rows, count, err));
    if (card->splits)
        TRY(out->splits = arena_gather(arena, card->splits, sizeof(uint32_t), rows, count, err));
    if (card->targets)
        return (out->targets =
                    arena_gather(arena, card->targets, sizeof(double), rows, count, err));
    return (out->labels = arena_gather(arena, card->labels, sizeof(uint32_t), rows, count, err)) &&
           (out->predicted.labels =
                arena_gather(arena, card->predicted.labels, sizeof(uint32_t), rows, count, err));
}

bool scorecards_pair(const Scorecard *first, const uint32_t *in_first, const Scorecard *second,
                     const uint32_t *in_second, size_t count, Arena *arena, Scorecard *first_out,
                     Scorecard *second_out, Error *err)
{
    TRY(scorecard_take(first, in_first, count, arena, first_out, err));
    TRY(scorecard_take(second, in_second, count, arena, second_out, err));
    second_out->splits = first_out->splits;
    second_out->n_splits = first_out->n_splits;
    second_out->by_time = first_out->by_time;
    return true;
}

void write_scores(Writer *out, Task task, Scores scores)
{
    for (Measure measure = 0; measure < MEASURES; measure++)
        if (measure_task(measure) == task)
            write_number(out, measure_names[measure], scores.of[measure]);
}

bool write_class_counts(Writer *out, const Scorecard *card, Error *err)
{
    if (card->targets)
        return true;
    if (card->classes->names.count <= MAX_DETAILED_CLASSES)
        TRY(write_confusion(card, out, err));
    Tally tallies[MAX_CLASSES];
    tally_classes(card, tallies);
    write_per_class(card, tallies, out);
    return true;
}

bool metrics_write(const Scorecard *card, Scores scores, Writer *out, Error *err)
{
    write_scores(out, card->targets ? TASK_REGRESSION : TASK_CLASSIFICATION, scores);
    return write_class_counts(out, card, err);
}

#include "metrics.h"

#include "fitd/math/sort.h"

#include <float.h>

/* Above this, a confusion matrix is too large to read and an AUC for each class is slow. */
enum { MOST_DETAILED_CLASSES = 100 };

static void write_regression(const Scorecard *card, Writer *out)
{
    /* Errors are summed in units of the targets' spread, so that squares cannot overflow. */
    double deviation = moments_of(card->targets, card->rows).deviation;
    double unit = deviation > 0 ? deviation : 1, absolute = 0, squares = 0;
    for (size_t row = 0; row < card->rows; row++) {
        double error = (card->predicted.values[row] - card->targets[row]) / unit;
        absolute += fabs(error);
        squares += error * error;
    }
    double rows = (double)card->rows;
    write_number(out, "r2", deviation > 0 ? 1 - squares / rows : squares == 0);
    write_number(out, "rmse", unit * sqrt(squares / rows));
    write_number(out, "mae", unit * (absolute / rows));
}

typedef struct {
    double actual, predicted, right;
} Tally;

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double f1_of(Tally tally)
{
    return share(2 * tally.right, tally.actual + tally.predicted);
}

static void tally_classes(const Scorecard *card, Tally *tallies)
{
    memset(tallies, 0, card->classes->names.count * sizeof *tallies);
    for (size_t row = 0; row < card->rows; row++) {
        uint32_t actual = card->labels[row], predicted = card->predicted.labels[row];
        tallies[actual].actual++;
        tallies[predicted].predicted++;
        tallies[actual].right += actual == predicted;
    }
}

static void write_accuracies(const Scorecard *card, const Tally *tallies, Writer *out)
{
    double right = 0, recalls = 0, occurring = 0, f1s = 0, involved = 0;
    for (size_t c = 0; c < card->classes->names.count; c++) {
        right += tallies[c].right;
        recalls += share(tallies[c].right, tallies[c].actual);
        occurring += tallies[c].actual > 0;
        f1s += f1_of(tallies[c]);
        involved += tallies[c].actual + tallies[c].predicted > 0;
    }
    write_number(out, "accuracy", right / (double)card->rows);
    write_number(out, "balanced_accuracy", recalls / occurring);
    write_number(out, "f1_macro", f1s / involved);
}

static double log_loss(const Scorecard *card)
{
    if (card->value_kind != VALUES_PROBABILITIES)
        return NAN;
    double sum = 0;
    for (size_t row = 0; row < card->rows; row++) {
        double probability = card->predicted.values[row * card->outputs + card->labels[row]];
        sum -= log(CLAMP(probability, DBL_EPSILON, 1 - DBL_EPSILON));
    }
    return sum / (double)card->rows;
}

/* The chance that a row of the class outscores a row of another, ties counting half. */
static double class_auc(const Scorecard *card, uint32_t class, const double *scores,
                        const uint32_t *order)
{
    double wins = 0, positives = 0, negatives = 0;
    for (size_t start = 0, end = 0; start < card->rows; start = end) {
        double tied_positives = 0;
        do
            tied_positives += card->labels[order[end++]] == class;
        while (end < card->rows && scores[order[end]] == scores[order[start]]);
        double tied_negatives = (double)(end - start) - tied_positives;
        wins += tied_positives * (negatives + tied_negatives / 2);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    return wins / (positives * negatives);
}

/* Of the second of two classes; with more, the mean over each class against the rest. */
static bool find_auc(const Scorecard *card, const Tally *tallies, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    double *scores, sum = 0, counted = 0;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, scores, card->rows, err) && ARENA_NEW(&arena, order, card->rows, err));
    size_t n_classes = card->classes->names.count;
    for (uint32_t c = n_classes == 2; c < n_classes; c++) {
        if (tallies[c].actual == 0)
            continue;
        for (size_t row = 0; row < card->rows; row++)
            scores[row] = card->predicted.values[row * card->outputs + MIN(c, card->outputs - 1)];
        TRY(sort_order(scores, card->rows, order, err));
        sum += class_auc(card, c, scores, order);
        counted++;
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

void metrics_write_headline(const Scorecard *card, Writer *out)
{
    if (card->targets) {
        write_regression(card, out);
        return;
    }
    Tally tallies[MAX_CLASSES];
    tally_classes(card, tallies);
    write_accuracies(card, tallies, out);
    write_number(out, "log_loss", log_loss(card));
}

bool metrics_write(const Scorecard *card, Writer *out, Error *err)
{
    metrics_write_headline(card, out);
    if (card->targets)
        return true;
    Tally tallies[MAX_CLASSES];
    tally_classes(card, tallies);
    if (card->classes->names.count <= MOST_DETAILED_CLASSES) {
        double auc;
        TRY(find_auc(card, tallies, &auc, err));
        write_number(out, "auc", auc);
        TRY(write_confusion(card, out, err));
    }
    write_per_class(card, tallies, out);
    return true;
}

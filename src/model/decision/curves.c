#include "curves.h"

enum { RELIABILITY_BINS = 10 };

/* A point is drawn when the recall and the fraction of rows flagged have together grown by this. */
#define POINT_SPACING 0.02

static double flagged(OperatingPoint point)
{
    return point.true_positives + point.false_positives;
}

static double selection_rate(const OperatingCurve *curve, OperatingPoint point)
{
    return flagged(point) / (curve->positives + curve->negatives);
}

static double recall(const OperatingCurve *curve, OperatingPoint point)
{
    return point.true_positives / curve->positives;
}

static double balanced_accuracy(const OperatingCurve *curve, OperatingPoint point)
{
    return (recall(curve, point) + 1 - point.false_positives / curve->negatives) / 2;
}

static OperatingPoint point_at(const OperatingCurve *curve, double threshold)
{
    size_t reached = 0;
    for (size_t end = curve->count; reached < end;) {
        size_t middle = reached + (end - reached) / 2;
        if (curve->points[middle].threshold >= threshold)
            reached = middle + 1;
        else
            end = middle;
    }
    OperatingPoint point = reached > 0 ? curve->points[reached - 1] : (OperatingPoint){0};
    point.threshold = threshold;
    return point;
}

static double progress_along(const OperatingCurve *curve, size_t index)
{
    return recall(curve, curve->points[index]) + selection_rate(curve, curve->points[index]);
}

/* The index of the next point to draw after this one, or the count. The last is always drawn. */
static size_t next_drawn(const OperatingCurve *curve, size_t index)
{
    double wanted = progress_along(curve, index) + POINT_SPACING;
    size_t next = index + 1;
    for (size_t end = curve->count - 1; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (progress_along(curve, middle) < wanted)
            next = middle + 1;
        else
            end = middle;
    }
    return next;
}

double balanced_threshold(const OperatingCurve *curve)
{
    double best = NAN, best_accuracy = 0.5;
    for (size_t i = 0; i < curve->count; i = next_drawn(curve, i)) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(digits, sizeof digits, "%.2g", curve->points[i].threshold);
        OperatingPoint point = point_at(curve, g_ascii_strtod(digits, NULL));
        if (balanced_accuracy(curve, point) > best_accuracy) {
            best_accuracy = balanced_accuracy(curve, point);
            best = point.threshold;
        }
    }
    return best;
}

static void write_point(Writer *out, double x, double y)
{
    write_numbers(out, NULL, (double[]){x, y}, 2);
}

void write_precision_recall(const OperatingCurve *curve, Writer *out)
{
    write_array(out, "points");
    for (size_t i = 0; i < curve->count; i = next_drawn(curve, i)) {
        OperatingPoint point = curve->points[i];
        write_point(out, recall(curve, point), point.true_positives / flagged(point));
    }
    write_end(out);
}

void write_cumulative_gain(const OperatingCurve *curve, Writer *out)
{
    write_array(out, "points");
    write_point(out, 0, 0);
    for (size_t i = 0; i < curve->count; i = next_drawn(curve, i))
        write_point(out, selection_rate(curve, curve->points[i]), recall(curve, curve->points[i]));
    write_end(out);
}

void write_reliability(const OperatingCurve *curve, Writer *out)
{
    double weights[RELIABILITY_BINS] = {0}, predicted[RELIABILITY_BINS] = {0},
           observed[RELIABILITY_BINS] = {0};
    OperatingPoint above = {0};
    for (size_t i = 0; i < curve->count; above = curve->points[i++]) {
        OperatingPoint point = curve->points[i];
        double middle = (selection_rate(curve, above) + selection_rate(curve, point)) / 2;
        size_t bin = (size_t)MIN((1 - middle) * RELIABILITY_BINS, RELIABILITY_BINS - 1);
        weights[bin] += flagged(point) - flagged(above);
        predicted[bin] += (flagged(point) - flagged(above)) * point.threshold;
        observed[bin] += point.true_positives - above.true_positives;
    }
    size_t filled = 0;
    write_array(out, "points");
    for (size_t bin = 0; bin < RELIABILITY_BINS; bin++) {
        if (weights[bin] == 0)
            continue;
        write_point(out, predicted[bin] / weights[bin], observed[bin] / weights[bin]);
        weights[filled++] = weights[bin];
    }
    write_end(out);
    write_numbers(out, "rows", weights, filled);
}

static void write_threshold(const OperatingCurve *curve, double threshold, const Recipe *recipe,
                            Writer *out)
{
    OperatingPoint point = point_at(curve, threshold);
    double total = curve->positives + curve->negatives;
    double missed = curve->positives - point.true_positives;
    write_object(out, NULL);
    write_number(out, "threshold", threshold);
    write_number(out, "selection_rate", selection_rate(curve, point));
    write_number(out, "precision", point.true_positives / flagged(point));
    write_number(out, "recall", recall(curve, point));
    write_number(out, "f1", 2 * point.true_positives / (flagged(point) + curve->positives));
    write_number(out, "accuracy", 1 - (point.false_positives + missed) / total);
    write_number(out, "true_positives", point.true_positives);
    write_number(out, "false_positives", point.false_positives);
    write_number(out, "false_negatives", missed);
    write_number(out, "true_negatives", curve->negatives - point.false_positives);
    if (recipe->keys.costs)
        write_number(out, "cost",
                     point.false_positives / total * recipe->costs.false_positive +
                         missed / total * recipe->costs.false_negative);
    write_end(out);
}

void write_thresholds(const OperatingCurve *curve, bool has_probabilities, const Recipe *recipe,
                      Writer *out)
{
    write_array(out, "thresholds");
    if (has_probabilities) /* the steps are finer where a rare class needs them */
        for (int thousandths = 1000; thousandths >= 0; thousandths -= thousandths > 10 ? 10 : 1)
            write_threshold(curve, thousandths / 1000.0, recipe, out);
    else
        for (size_t i = 0; i < curve->count; i = next_drawn(curve, i))
            write_threshold(curve, curve->points[i].threshold, recipe, out);
    write_end(out);
}

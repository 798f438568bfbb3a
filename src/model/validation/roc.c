/* The curve only rises, so between two of its corners it stays in the rectangle that they span.
 * Corners are skipped while the area of that rectangle is below this limit. Any two neighbouring
 * segments then span more than the limit, and the square roots of all the areas sum to at most 1.
 * That bounds the count of segments at 2 / sqrt(MAX_RECTANGLE) + 1. */
#include "roc.h"

#include "fitd/math/moments.h"
#include "fitd/math/sort.h"

#define MAX_RECTANGLE 1e-4

enum { PREFETCH_ROWS = 16 };

/* `order` lists some rows by rising score, and `points` has room for as many. */
static OperatingCurve sweep(RankedRows rows, const uint32_t *order, size_t count,
                            OperatingPoint *points)
{
    OperatingPoint point = {0};
    size_t found = 0;
    for (size_t i = count; i-- > 0;) {
        uint32_t row = order[i], ahead = order[i - MIN(i, PREFETCH_ROWS)];
        __builtin_prefetch(&rows.scores[ahead]);
        __builtin_prefetch(&rows.labels[ahead]);
        double weight = weight_or_one(rows.weights, row);
        found += found == 0 || rows.scores[row] != point.threshold;
        point.threshold = rows.scores[row];
        point.true_positives += weight * indicator(rows.labels[row] == rows.class);
        point.false_positives += weight * indicator(rows.labels[row] != rows.class);
        points[found - 1] = point;
    }
    return (OperatingCurve){rows.class, found, points, point.true_positives, point.false_positives};
}

static void keep(Roc *roc, OperatingPoint point, const OperatingCurve *curve)
{
    roc->points[roc->count++] = (RocPoint){point.false_positives / curve->negatives,
                                           point.true_positives / curve->positives};
}

/* Returns the weight of the pairs of a positive and a negative row. */
static double roc_of(const OperatingCurve *curve, Roc *out)
{
    double pairs = curve->negatives * curve->positives, wins = 0, precisions = 0;
    *out = (Roc){.class = curve->class, .auc = NAN, .average_precision = NAN, .count = pairs > 0};
    if (pairs == 0)
        return 0;
    OperatingPoint kept = {0}, last = {0};
    for (size_t i = 0; i < curve->count; last = curve->points[i++]) {
        double hits = curve->points[i].true_positives, alarms = curve->points[i].false_positives;
        wins += (alarms - last.false_positives) * (last.true_positives + hits) / 2;
        precisions += (hits - last.true_positives) * (hits / (hits + alarms));

        double rectangle = (alarms - kept.false_positives) * (hits - kept.true_positives);
        if (i > 0 && rectangle > MAX_RECTANGLE * pairs) {
            kept = last;
            keep(out, kept, curve);
        }
    }
    keep(out, last, curve);
    out->auc = fmin(wins / pairs, 1);
    out->average_precision = fmin(precisions / curve->positives, 1);
    return pairs;
}

/* Adds the curve's weighted true positive rate to each point of `sum` except the first, at that
 * point's false positive rate. */
static void add_curve(const Roc *curve, double weight, Roc *sum)
{
    const RocPoint *left = curve->points, *last = curve->points + curve->count - 1;
    for (RocPoint *point = sum->points + 1; point < sum->points + sum->count; point++) {
        while (left < last && left[1].fpr <= point->fpr)
            left++;
        double slope = left == last ? 0 : (left[1].tpr - left->tpr) / (left[1].fpr - left->fpr);
        point->tpr += weight * (left->tpr + slope * (point->fpr - left->fpr));
    }
    sum->auc += weight * curve->auc;
}

/* Leaves `out` with no points if no split has a curve. `points` is scratch. */
static bool average_splits(RankedRows rows, const uint32_t *order, OperatingPoint *points, Roc *out,
                           Error *err)
{
    g_auto(Arena) arena = {0};
    size_t starts[MAX_SPLITS + 1] = {0}, count = rows.count;
    uint32_t *by_split;
    TRY(ARENA_NEW(&arena, by_split, count, err));
    for (size_t row = 0; row < count; row++)
        starts[rows.splits[row]]++;
    for (size_t split = 1; split <= MAX_SPLITS; split++)
        starts[split] += starts[split - 1];
    for (size_t i = count; i-- > 0;)
        by_split[--starts[rows.splits[order[i]]]] = order[i];

    Roc sum = {.class = rows.class, .count = MAX_ROC_POINTS};
    double all_pairs = 0;
    for (size_t i = 1; i < sum.count; i++)
        sum.points[i].fpr = (double)(i - 1) / (double)(sum.count - 2);
    for (const size_t *start = starts; *start < count; start++) {
        OperatingCurve of_split = sweep(rows, by_split + *start, start[1] - *start, points);
        Roc curve;
        double pairs = roc_of(&of_split, &curve);
        if (pairs > 0)
            add_curve(&curve, pairs, &sum);
        all_pairs += pairs;
    }
    if (all_pairs == 0)
        return true;
    for (size_t i = 1; i < sum.count; i++)
        sum.points[i].tpr /= all_pairs;
    sum.auc /= all_pairs;
    *out = sum;
    return true;
}

bool roc_trace(RankedRows rows, Arena *arena, OperatingCurve *operating, Roc *roc, Error *err)
{
    g_auto(Arena) scratch = {0};
    uint32_t *order;
    OperatingPoint *points;
    TRY(ARENA_NEW(&scratch, order, rows.count, err));
    TRY(sort_order(rows.scores, rows.count, order, err));
    TRY(ARENA_NEW(arena, points, rows.count, err));
    Roc averaged = {0};
    TRY(!rows.splits || average_splits(rows, order, points, &averaged, err));
    *operating = sweep(rows, order, rows.count, points);
    roc_of(operating, roc);
    averaged.average_precision = roc->average_precision;
    if (averaged.count > 0)
        *roc = averaged;
    return true;
}

/* The curve only rises, so between two of its corners it stays in the rectangle that they span.
 * Corners are skipped while the area of that rectangle is below this limit. Any two neighbouring
 * segments then span more than the limit, and the square roots of all the areas sum to at most 1.
 * That bounds the count of segments at 2 / sqrt(MAX_RECTANGLE) + 1. */
#include "roc.h"

#include "fitd/math/moments.h"
#include "fitd/math/sort.h"

#define MAX_RECTANGLE 1e-4

/* The weights of the rows whose scores reach a threshold. */
typedef struct {
    double negatives, positives;
} Corner;

static void add_row(Corner *corner, bool positive, double weight)
{
    corner->negatives += weight * indicator(!positive);
    corner->positives += weight * indicator(positive);
}

static void keep(Roc *roc, Corner corner, Corner all)
{
    roc->points[roc->count++] =
        (RocPoint){corner.negatives / all.negatives, corner.positives / all.positives};
}

typedef struct {
    const double *scores, *weights;
    const uint32_t *labels;
    uint32_t class;
} RankedRows;

/* Traces the curve of some rows, listed by rising score. Returns the weight of their pairs. */
static double sweep(RankedRows rows, const uint32_t *order, size_t count, Roc *out)
{
    Corner all = {0}, kept = {0}, last = {0};
    for (size_t i = count; i-- > 0;)
        add_row(&all, rows.labels[order[i]] == rows.class, weight_or_one(rows.weights, order[i]));
    double pairs = all.negatives * all.positives, wins = 0, precisions = 0;
    *out = (Roc){.class = rows.class, .auc = NAN, .average_precision = NAN, .count = pairs > 0};
    if (pairs == 0)
        return 0;
    for (size_t end = count, start = count; end > 0; end = start) {
        Corner next = last;
        do {
            uint32_t row = order[--start];
            add_row(&next, rows.labels[row] == rows.class, weight_or_one(rows.weights, row));
        } while (start > 0 && rows.scores[order[start - 1]] == rows.scores[order[end - 1]]);
        wins += (next.negatives - last.negatives) * (last.positives + next.positives) / 2;
        precisions += (next.positives - last.positives) *
                      (next.positives / (next.positives + next.negatives));

        double rectangle = (next.negatives - kept.negatives) * (next.positives - kept.positives);
        if (end < count && rectangle > MAX_RECTANGLE * pairs) {
            kept = last;
            keep(out, kept, all);
        }
        last = next;
    }
    keep(out, all, all);
    out->auc = fmin(wins / pairs, 1);
    out->average_precision = fmin(precisions / all.positives, 1);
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

/* Replaces the curve of all the rows by the average of the splits'. */
static bool average_splits(RankedRows rows, const uint32_t *order, const uint32_t *splits,
                           size_t count, Roc *roc, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t starts[MAX_SPLITS + 1] = {0};
    uint32_t *by_split;
    TRY(ARENA_NEW(&arena, by_split, count, err));
    for (size_t row = 0; row < count; row++)
        starts[splits[row]]++;
    for (size_t split = 1; split <= MAX_SPLITS; split++)
        starts[split] += starts[split - 1];
    for (size_t i = count; i-- > 0;)
        by_split[--starts[splits[order[i]]]] = order[i];

    Roc sum = {
        .class = rows.class, .average_precision = roc->average_precision, .count = MAX_ROC_POINTS};
    double all_pairs = 0;
    for (size_t i = 1; i < sum.count; i++)
        sum.points[i].fpr = (double)(i - 1) / (double)(sum.count - 2);
    for (const size_t *start = starts; *start < count; start++) {
        Roc curve;
        double pairs = sweep(rows, by_split + *start, start[1] - *start, &curve);
        if (pairs > 0)
            add_curve(&curve, pairs, &sum);
        all_pairs += pairs;
    }
    if (all_pairs == 0)
        return true;
    for (size_t i = 1; i < sum.count; i++)
        sum.points[i].tpr /= all_pairs;
    sum.auc /= all_pairs;
    *roc = sum;
    return true;
}

bool roc_trace(const double *scores, const uint32_t *labels, const double *weights,
               const uint32_t *splits, size_t rows, uint32_t class, Roc *out, Error *err)
{
    g_auto(Arena) arena = {0};
    RankedRows ranked = {scores, weights, labels, class};
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, rows, err) && sort_order(scores, rows, order, err));
    sweep(ranked, order, rows, out);
    return !splits || average_splits(ranked, order, splits, rows, out, err);
}

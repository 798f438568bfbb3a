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
    corner->negatives += weight * !positive;
    corner->positives += weight * positive;
}

/* The same weights, summed in another order, may round to a little more than `all`. */
static void keep(Roc *roc, Corner corner, Corner all)
{
    roc->points[roc->count++] = (RocPoint){fmin(corner.negatives / all.negatives, 1),
                                           fmin(corner.positives / all.positives, 1)};
}

static Corner count_rows(const uint32_t *labels, const double *weights, size_t rows, uint32_t class)
{
    Corner all = {0};
    for (size_t row = 0; row < rows; row++)
        add_row(&all, labels[row] == class, weight_or_one(weights, row));
    return all;
}

bool roc_trace(const double *scores, const uint32_t *labels, const double *weights, size_t rows,
               uint32_t class, Roc *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Corner all = count_rows(labels, weights, rows, class);
    double pairs = all.negatives * all.positives, wins = 0;
    if (pairs == 0) {
        *out = (Roc){.class = class, .auc = NAN};
        return true;
    }
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, rows, err) && sort_order(scores, rows, order, err));

    Corner kept = {0}, last = {0};
    *out = (Roc){.class = class, .count = 1};
    for (size_t end = rows, start = rows; end > 0; end = start) {
        Corner next = last;
        do {
            uint32_t row = order[--start];
            add_row(&next, labels[row] == class, weight_or_one(weights, row));
        } while (start > 0 && scores[order[start - 1]] == scores[order[end - 1]]);
        wins += (next.negatives - last.negatives) * (last.positives + next.positives) / 2;

        double rectangle = (next.negatives - kept.negatives) * (next.positives - kept.positives);
        if (end < rows && rectangle > MAX_RECTANGLE * pairs) {
            kept = last;
            keep(out, kept, all);
        }
        last = next;
    }
    keep(out, all, all);
    out->auc = fmin(wins / pairs, 1);
    return true;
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

bool roc_average(const double *scores, const uint32_t *labels, const double *weights,
                 const uint32_t *splits, size_t rows, uint32_t class, Roc *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t starts[MAX_SPLITS + 1] = {0};
    double *split_scores, *split_weights = NULL, all_pairs = 0;
    uint32_t *split_labels;
    TRY(ARENA_NEW(&arena, split_scores, rows, err) && ARENA_NEW(&arena, split_labels, rows, err));
    TRY(!weights || ARENA_NEW(&arena, split_weights, rows, err));
    for (size_t row = 0; row < rows; row++)
        starts[splits[row]]++;
    for (size_t split = 1; split <= MAX_SPLITS; split++)
        starts[split] += starts[split - 1];
    for (size_t row = 0; row < rows; row++) {
        size_t position = --starts[splits[row]];
        split_scores[position] = scores[row];
        split_labels[position] = labels[row];
        if (weights)
            split_weights[position] = weights[row];
    }

    *out = (Roc){.class = class, .count = MAX_ROC_POINTS};
    for (size_t i = 1; i < out->count; i++)
        out->points[i].fpr = (double)(i - 1) / (double)(out->count - 2);
    for (const size_t *start = starts; *start < rows; start++) {
        size_t count = start[1] - *start;
        const double *its_weights = weights ? split_weights + *start : NULL;
        Corner all = count_rows(split_labels + *start, its_weights, count, class);
        Roc curve;
        TRY(roc_trace(split_scores + *start, split_labels + *start, its_weights, count, class,
                      &curve, err));
        if (curve.count > 0)
            add_curve(&curve, all.negatives * all.positives, out);
        all_pairs += all.negatives * all.positives;
    }
    if (all_pairs == 0)
        return roc_trace(scores, labels, weights, rows, class, out, err);
    for (size_t i = 1; i < out->count; i++)
        out->points[i].tpr /= all_pairs;
    out->auc /= all_pairs;
    return true;
}

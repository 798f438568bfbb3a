/* The ROC curve of one class against the rest, the area under it, and the average precision. */
#pragma once

#include "fitd/base/arena.h"

enum { MAX_ROC_POINTS = 202, MAX_SPLITS = 1000 };

/* 1 or 0. A cast would be compiled to a branch, which a row's class makes unpredictable. */
static inline double indicator(bool condition)
{
    static const double values[] = {0, 1};
    return values[condition];
}

/* The weights of the rows whose scores reach a threshold. */
typedef struct {
    double threshold;
    double true_positives, false_positives;
} OperatingPoint;

typedef struct {
    uint32_t class;
    size_t count;
    const OperatingPoint *points; /* one for each distinct score, from the highest down */
    double positives, negatives;
} OperatingCurve;

typedef struct {
    double fpr, tpr; /* the false and true positive rates */
} RocPoint;

typedef struct {
    uint32_t class;
    double auc; /* the exact chance that a positive row outscores a negative one; ties count half */
    double average_precision; /* the mean precision at the positive rows' own scores */

    /* Corners of the exact curve, from (0, 0) to (1, 1). Unless there are both positive and
     * negative rows, there are no points and both figures are NaN. */
    size_t count;
    RocPoint points[MAX_ROC_POINTS];
} Roc;

typedef struct {
    size_t count;
    const double *scores;
    const uint32_t *labels;
    uint32_t class;
    const double *weights;  /* NULL if all are 1 */
    const uint32_t *splits; /* or NULL */
} RankedRows;

/* Sorts the rows once for both curves. The operating curve is of all the rows, and its points are
 * in the arena.
 *
 * With `splits`, the ROC curve is the vertical average of each split's (Fawcett, 2006), weighted by
 * its pairs of a positive and a negative row, and its points are evenly spaced. If no split has
 * such a pair, as where each has one row, it is the curve of all the rows. The average precision is
 * always of all the rows, since a split's few positives would overstate it. */
bool roc_trace(RankedRows rows, Arena *arena, OperatingCurve *operating, Roc *roc, Error *err);

/* Values that a tree's sample is unlikely to hold.
 *
 * A tree cuts only between the values of its sample. So it gives a value of a million the same path
 * as the sample's largest, and it hardly notices a level that the sample lacks. Had the row been in
 * the sample, one cut would have isolated it. Each cell therefore has a *survival*: the probability
 * that it escapes such a cut. That is 1 for an ordinary cell.
 *
 * - A number that is `excess` beyond its column's usual range survives a uniform cut of the
 *   extended range with probability width / (width + excess).
 * - A level survives if a sample of 256 rows holds a level that is as rare. So does a missing
 *   number, and a text that has no word of the vocabulary. */
#pragma once

#include "columns.h"
#include "fitd/algo/algorithm.h"

typedef struct {
    const double *lows, *highs, *widths; /* the usual range of each number */
    const double *level_survivals;       /* for each level of each category */

    /* By column: the survival of a missing number, or of a text that has no known word. */
    const double *missing_survivals;
    const double *unseen_survivals; /* by category */

    const uint32_t *text_sources; /* the columns that have words, in the order of their words */
    size_t n_texts;
} Extremes;

size_t extremes_fit_bytes(const Features *x);
bool extremes_fit(const Problem *problem, const IsolationColumns *columns, Bundle *arrays,
                  Error *err);

bool extremes_open(const Layout *layout, const Bundle *arrays, Arena *arena, Extremes *out,
                   Error *err);

/* Returns the product of the survivals of a row's cells. Unless `risks` is NULL, each cell also
 * adds 1 - survival to its column's entry there. */
double extremes_survival(const Extremes *extremes, const Features *x, size_t row, double *risks);

/* The same product in an ONNX graph: [N, 1]. */
OnnxValue extremes_onnx(const Extremes *extremes, OnnxGraph *g, const OnnxFeatures *x);

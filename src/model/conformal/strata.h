/* The strata of Mondrian conformal prediction (Vovk, 2012). Each has a cutoff of its own, so that
 * the coverage holds within it. A classifier's strata are its classes, and a regression's are bins
 * of the prediction. */
#pragma once

#include "model/validation/metrics.h"
#include "scores.h"

typedef struct {
    size_t count;             /* 0 if one cutoff serves all rows */
    const uint32_t *of_class; /* rare classes share a stratum */
    const double *edges;      /* the highest prediction of each bin but the last */
} ConformalStrata;

/* The stratum of a row, were its class `label`. A regression goes by `predicted` instead. It is 0
 * if there are no strata. */
static inline uint32_t stratum_of(const ConformalStrata *strata, size_t label, double predicted)
{
    if (strata->of_class)
        return strata->of_class[label];
    uint32_t bin = 0;
    while (bin + 1 < strata->count && predicted > strata->edges[bin])
        bin++;
    return bin;
}

/* Chooses the strata from the held-out rows and their scores, and adds them to the record. */
bool conformal_strata_store(const LabelledPredictions *held_out, const double *scores,
                            Bundle *record, Error *err);

bool conformal_strata_load(const Bundle *record, size_t n_classes, ConformalStrata *out,
                           Error *err);

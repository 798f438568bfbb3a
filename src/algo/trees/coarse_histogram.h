/* Speeds up the exact search on a number with many bins. Counting a node's classes in coarse
 * bins is much cheaper than sorting its samples, and the counts give an upper bound on the Gini
 * gain within each coarse bin. Only those whose bound is high enough are then sorted, so the
 * best split is still found. */
#pragma once

#include "node_stats.h"

enum { MAX_HISTOGRAM_CLASSES = 8 };

/* A histogram cell packs two counts, so that one addition updates both: rows in the high half,
 * and the sum of their copies in the low half. */
#define ONE_ROW (UINT64_C(1) << 32)

typedef struct {
    unsigned shift;                                      /* applied to the feature's coarse bins */
    size_t n_bins;                                       /* the last holds the missing values */
    uint64_t cells[COARSE_BINS * MAX_HISTOGRAM_CLASSES]; /* by coarse bin and class */
    bool is_candidate[COARSE_BINS]; /* the best split may be in it or at its edge */
} CoarseHistogram;

typedef enum {
    SEARCH_NOTHING,    /* no split can exceed the gain to beat */
    SEARCH_CANDIDATES, /* only the coarse bins marked is_candidate can hold the best split */
    SEARCH_EVERYTHING,
} SearchScope;

/* Says how much of the feature must be searched, and fills the histogram if that is
 * SEARCH_CANDIDATES. */
SearchScope coarse_histogram_screen(CoarseHistogram *histogram, const TrainingSet *data,
                                    const NodeStats *stats, const BinnedFeature *binned,
                                    double gain_to_beat);

static inline size_t coarse_histogram_rows(const CoarseHistogram *histogram, size_t n_classes,
                                           size_t coarse_bin)
{
    uint64_t all = 0;
    for (size_t label = 0; label < n_classes; label++)
        all += histogram->cells[coarse_bin * n_classes + label];
    return all >> 32;
}

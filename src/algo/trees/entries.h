/* Lists a node's samples in the order of one feature's bins, for criterion.h to scan. If the
 * feature has few bins for the size of the node, the list is made from a histogram. Otherwise
 * the samples are sorted. */
#pragma once

#include "coarse_histogram.h"

/* The totals of one or more samples in the same bin. Unless TrainingSet.single_sum is set, they
 * are also of the same class. */
typedef struct {
    uint32_t bin;
    uint32_t rows; /* counted as in NodeStats.rows */
    double weight;
    union {
        double sum; /* with single_sum: the weighted sum of labels, or of targets less their mean */
        uint32_t label; /* without it */
    };
} BinEntry;

typedef struct {
    BinEntry *items;
    size_t count;
} BinEntries;

/* One thread's scratch space. */
typedef struct {
    BinEntry *entries;
    uint64_t *keys, *spare_keys;
    uint64_t *cells; /* the histogram's counts (see ONE_ROW); all zero between calls */
    double *sums;    /* the histogram's sums of targets; all zero between calls */
} EntrySorter;

bool entry_sorter_init(EntrySorter *sorter, const TrainingSet *data, Arena *arena, Error *err);
double entry_sorter_bytes(size_t rows);

/* Returns the entries in ascending order of bin. They are valid until the next call. */
BinEntries sorted_entries(EntrySorter *sorter, const TrainingSet *data, const NodeStats *stats,
                          const BinnedFeature *binned);

/* Like sorted_entries, but sorts only the samples in the histogram's candidate bins. Each run of
 * other coarse bins may be merged into one entry for each class, under a bin number that no row
 * has. */
BinEntries sorted_candidate_entries(EntrySorter *sorter, const TrainingSet *data,
                                    const NodeStats *stats, const BinnedFeature *binned,
                                    const CoarseHistogram *histogram);

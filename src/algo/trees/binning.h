/* Replaces each feature's values by bin numbers, once for the whole fit. A number's bins are in
 * the order of its values, with a last bin for missing values. A category has a bin for each
 * level, and a word has one for each count.
 *
 * Without max_bins, every distinct value has its own bin, so the search for a split is exact. */
#pragma once

#include "fitd/algo/algorithm.h"

/* The smallest and largest training values in a bin. */
typedef struct {
    double low, high;
} BinRange;

/* A number with too many bins for a byte also has coarse bins, for coarse_histogram.h. Each is a
 * run of bins, and they hold about equally many rows. The last holds only missing values, even
 * when neighbours are merged by a right shift of up to MAX_COARSE_SHIFT bits. */
enum { COARSE_BINS = 256, MAX_COARSE_SHIFT = 4 };

typedef struct {
    uint8_t *bins8;       /* each row's bin, if the bins fit in a byte; else NULL */
    uint32_t *bins32;     /* each row's bin, if they do not */
    uint8_t *coarse_bins; /* each row's coarse bin, for a number that has bins32 */
    uint32_t n_bins;
    uint32_t missing_bin; /* the last bin, or NO_CODE if no value is missing */
    bool is_category;
    const BinRange *ranges; /* by bin; NULL for bins32 with a single value in each bin */
    const double *numbers;  /* the table's column, which is read where `ranges` is NULL */
} BinnedFeature;

static inline uint32_t bin_at(const BinnedFeature *binned, size_t row)
{
    return binned->bins8 ? binned->bins8[row] : binned->bins32[row];
}

/* Makes a BinnedFeature for each feature. A number with more than `max_bins` distinct values
 * gets quantile bins, which hold about equal weight. `weights` may be NULL, if all are 1. */
bool bin_features(const Features *x, const double *weights, size_t max_bins, Progress progress,
                  Arena *arena, const BinnedFeature **out, Error *err);

/* Gives row i the bins that row from[i] had. */
bool binned_features_reorder(const BinnedFeature *binned, size_t n_features, const uint32_t *from,
                             size_t rows, Error *err);

double binned_features_bytes(const Features *x, size_t max_bins);

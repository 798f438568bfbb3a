/* The features of a fit as bins of one byte. The training rows come first, and any held-out rows
 * follow them, so that the trees place both alike. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/histogram.h"

/* Of a held-out row whose value is missing or unseen, where no training row's was. */
enum { UNSEEN_BIN = MAX_BINS - 1 };

typedef struct {
    uint32_t index;   /* among the layout's tree features */
    uint32_t n_bins;  /* of values or levels; a bin of missing values comes after them */
    bool has_missing; /* in training */
    bool is_category;
    const double *thresholds; /* of a number: the largest value that each bin takes */
    const uint8_t *bins;      /* of each row */
} BinnedColumn;

typedef struct {
    size_t training_rows, rows;

    /* Only the features that can be split, in order of name, so that the table's own order decides
     * no tie or draw. Each row's bins are kept twice: by column, to send rows down a split, and by
     * row, to fill histograms. */
    size_t n_columns;
    const BinnedColumn *columns;
    BinMatrix matrix;
    size_t histogram_size;
} BinnedTable;

/* `held_out` may be NULL. Categories with over MAX_SPLIT_LEVELS levels are left out. */
bool binned_table_new(const Features *x, const double *weights, const Features *held_out,
                      size_t max_bins, Progress progress, Arena *arena, BinnedTable *out,
                      Error *err);

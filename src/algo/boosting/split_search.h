/* Finds the best split from histograms. It searches for one node or, in a symmetric tree, for all
 * the nodes of a level together, whose gains then add up. */
#pragma once

#include "binned_table.h"
#include "fitd/math/rng.h"

typedef struct {
    float gain; /* 0 if there is no split */
    uint32_t column;

    /* Of a number: the last bin that goes left, and the way that missing values go. */
    uint32_t last_left_bin;
    bool missing_left;

    uint64_t right_levels; /* of a category, a bit for each */
} BinSplit;

typedef struct {
    const GradientSums *histogram;
    GradientSums total;
    bool is_one_column; /* it has only the bins of the column in question */
} NodeHistogram;

static inline const GradientSums *bins_of(const BinnedTable *table, NodeHistogram node,
                                          size_t column)
{
    return node.histogram + (node.is_one_column ? 0 : table->matrix.offsets[column]);
}

/* A node's sampled rows, and the values of each. */
typedef struct {
    uint32_t *rows;
    GradientSums *values, total;
    size_t count;
} NodeRowList;

typedef struct {
    const BinnedTable *table;
    SplitRules rules;
    double weight_of_row;    /* the quantised weight of one row */
    const double *monotonic; /* by tree feature: 1, -1 or 0 */
    size_t max_features;     /* how many columns each search draws */
    bool extra_trees;        /* each column offers one random threshold, and not its best */
    uint32_t *columns;       /* a permutation of them, which the draws shuffle */
    Rng *rng;
} BinSplitSearch;

BinSplit find_best_split(const BinSplitSearch *search, const NodeHistogram *nodes, size_t count);

/* Finds the same split from the node's rows, by summing only the columns that it draws. It does not
 * support `extra_trees`. */
bool find_best_split_of_rows(const BinSplitSearch *search, const NodeRowList *node, BinSplit *out,
                             Error *err);

/* `room` holds MAX_BINS. */
NodeHistogram sum_one_column(const BinnedColumn *column, const NodeRowList *node,
                             GradientSums *room);

static inline bool bin_goes_right(const BinnedColumn *column, BinSplit split, size_t bin)
{
    if (column->is_category)
        return split.right_levels >> bin & 1;
    return bin == column->n_bins ? !split.missing_left : bin > split.last_left_bin;
}

/* The sums that the split would give the node's left child. */
GradientSums left_child_sums(const BinnedTable *table, BinSplit split, NodeHistogram node);

/* The split's gain in this node alone, or 0 if the node may not take it. */
float gain_in_node(const BinSplitSearch *search, BinSplit split, NodeHistogram node);

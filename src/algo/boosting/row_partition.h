/* Which rows are in each node of a growing tree, and the histograms of those rows.
 *
 * The rows are cut into shards, one for each thread. A shard keeps its own list of rows, in which
 * each node has a range, so threads never exchange rows. The sums in a histogram are exact, so the
 * number of shards has no effect on the tree. */
#pragma once

#include "binned_table.h"

typedef struct RowPartition RowPartition;

bool row_partition_new(const BinnedTable *table, size_t max_nodes, Arena *arena, RowPartition **out,
                       Error *err);

/* Puts all the rows in node 0, and fills its histogram if that is not NULL. A training row whose
 * weight in `of_rows` is 0 is out of the sample: it follows the splits, as held-out rows do, but is
 * in no histogram. */
bool row_partition_reset(RowPartition *partition, const GradientSums *of_rows,
                         GradientSums *histogram, Error *err);

typedef struct {
    size_t node, left_child; /* the right child is the next node */
    const uint8_t *bins;     /* of the column that is split */
    uint8_t goes_right[MAX_BINS];

    /* If the histogram is not NULL, it is filled for this one of the two children. */
    size_t summed_child;
    GradientSums *histogram;
} RowSplit;

bool row_partition_split(RowPartition *partition, const RowSplit *split, Error *err);

/* Lists the node's sampled rows, and returns their count. */
size_t row_partition_list(const RowPartition *partition, size_t node, uint32_t *rows);

/* Sets the node of each row, given the list of leaves. */
bool row_partition_label(const RowPartition *partition, const uint32_t *leaves, size_t count,
                         uint16_t *leaf_of_row, Error *err);

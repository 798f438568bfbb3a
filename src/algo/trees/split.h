/* Finds the best split of a node on one feature. */
#pragma once

#include "criterion.h"

#define NO_SPLIT (-INFINITY)

typedef struct {
    uint32_t feature;
    double score; /* the gain, or the gain ratio times the node's weight; or NO_SPLIT */

    /* The bins just left and right of the split point. For a category they are positions in the
     * sorted order of its levels. */
    uint32_t left_bin, right_bin;
    bool has_missing, missing_left;
    uint32_t ordering_class; /* the levels were sorted by their fraction of this class */
} Split;

/* One level of a category, in a node. */
typedef struct {
    uint32_t bin, branch;
    uint32_t first, count; /* of its entries */
    uint32_t rows;
    double key; /* what the levels are sorted by */
} NodeLevel;

typedef struct {
    NodeLevel *items;
    size_t count;
} NodeLevels;

/* One thread's scratch space. */
typedef struct {
    const TrainingSet *data;
    EntrySorter sorter;
    BinEntry *reordered;
    ClassSides *sides;
    NodeLevel *levels;
} NodeSplitter;

bool splitter_init(NodeSplitter *splitter, const TrainingSet *data, Arena *arena, Error *err);
double splitter_bytes(const Problem *problem);

/* Returns the feature's best split. If that does not exceed `score_to_beat`, the score may be
 * NO_SPLIT instead. */
Split split_find(NodeSplitter *splitter, const NodeStats *stats, uint32_t feature,
                 double score_to_beat);

/* For a split on a category, returns the node's levels in ascending order of bin, each with its
 * branch. */
NodeLevels split_levels(NodeSplitter *splitter, const NodeStats *stats, const Split *split);

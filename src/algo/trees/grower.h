/* Grows trees depth first, for a single tree and a forest alike. A sample is a training row, and
 * its copies are how often it counts: its bootstrap draws, or else its weight as an integer. */
#pragma once

#include "fitd/math/rng.h"
#include "split.h"
#include "tree.h"

/* One thread's scratch space for growing trees. */
typedef struct {
    const TrainingSet *data;
    NodeSplitter splitter;
    NodeStats stats;     /* of the current node */
    TreeSample *spare;   /* scratch for partitioning, as long as the training set */
    uint32_t *branch_of; /* by level */
    uint32_t *order;     /* the features, in the order in which they are tried */
    Buffer pending;      /* a stack of the nodes still to grow, as uint32_t indices */
} Grower;

/* One grower for each of `count` lanes. */
bool growers_new(const TrainingSet *data, size_t count, Arena *arena, Grower **out, Error *err);
double grower_bytes(const Problem *problem);

/* Resets the tree to a single root node. */
bool tree_start(Tree *tree, TreeNode root, Error *err);

/* Grows the tree from its root, and reorders `samples` so that each node's are adjacent. `rng`
 * draws the features if max_features is set, and may otherwise be NULL. */
bool grower_grow(Grower *grower, Tree *tree, TreeSample *samples, Rng *rng, Error *err);

/* The steps of grower_grow, for a caller that finds the splits itself. grower_visit makes a node
 * the current one, records its statistics and says whether it may be split. grower_apply_split
 * adds the current node's children and partitions its samples among them. */
bool grower_visit(Grower *grower, Tree *tree, size_t index, TreeSample *samples, bool *may_split,
                  Error *err);
bool grower_apply_split(Grower *grower, Tree *tree, size_t index, const Split *split, Error *err);

/* The score that another split must exceed to be preferred to this one. */
static inline double split_score_to_beat(const Split *split, const NodeStats *stats)
{
    return split->score + TIE_MARGIN * stats->weighted_impurity;
}

/* Grows one regression tree from gradients and Hessians, as LightGBM's tree learner does (Ke et
 * al., 2017). It knows no loss. A leaf's value is the Newton step -G / (H + l2). */
#pragma once

#include "quantise.h"
#include "split_search.h"

enum { MAX_BOOSTED_LEAVES = 4096 };

typedef struct {
    size_t max_leaves, max_depth;
    double min_samples_leaf, l2;
    double max_features, subsample; /* fractions */
    double max_value;               /* bounds the size of a leaf's value */
    const double *monotonic;        /* by tree feature: 1, -1 or 0 */
    bool extra_trees;

    /* Each level of the tree takes one split, in all its nodes. Otherwise the leaf with the best
     * split is split next. */
    bool symmetric;

    /* No histograms are kept, and each search sums the columns that it draws. The trees are the
     * same. It goes with neither `symmetric` nor `extra_trees`. */
    bool sums_on_demand;
} LearnerSettings;

typedef struct {
    double value;
    double min, max; /* of the value, to keep a monotonic constraint */
    GradientSums total;
    uint32_t depth;

    /* The rest is set for a split. */
    uint32_t left_child; /* 0 for a leaf; the right child is the next node */
    BinSplit split;
    double gain;
    double direction;        /* of its column's monotonic constraint: 1, -1 or 0 */
    uint64_t present_levels; /* of a category: those that the node's rows have */
    bool fallback_right;     /* the way for a missing number, and for any other level */

    GradientSums *histogram; /* while it is a leaf that may be split */
} BoostedNode;

/* It is valid until the next one is grown. Children come after their parents. */
typedef struct {
    BoostedNode *nodes;
    size_t count;
    const uint16_t *leaf_of_row; /* the node that each row reaches, held-out rows too */
} BoostedTree;

typedef struct TreeLearner TreeLearner;

bool tree_learner_new(const BinnedTable *table, IntegerWeights weights, LearnerSettings settings,
                      uint64_t seed, Arena *arena, TreeLearner **out, Error *err);

/* `pairs` has each training row's gradient and Hessian, before the row's weight is applied. */
bool tree_learner_grow(TreeLearner *learner, const GradientPair *pairs, BoostedTree *out,
                       Error *err);

/* Gives each inner node the weighted mean of its leaves. */
void boosted_tree_average(BoostedTree tree);

/* Restores the monotonic constraints after the leaves were given new values. */
void boosted_tree_constrain(BoostedTree tree);

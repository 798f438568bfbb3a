/* A tree while it grows. ensemble.h has the form in which it is stored and served. */
#pragma once

#include "fitd/base/buffer.h"

/* Siblings are adjacent, and come after their parent. */
typedef struct {
    uint32_t first, count; /* its range in the array of samples */
    uint32_t depth;
    uint32_t copies;          /* summed over its samples; 0 until the node is visited */
    double weighted_impurity; /* its impurity times its weight */
    double mean;              /* of the targets, for regression */
    size_t class_counts_at;   /* where Tree.pair_lists has its (class, count) pairs */

    uint32_t first_child, n_children; /* none for a leaf */
    uint32_t feature;
    uint32_t fallback; /* the branch for a missing value or an unseen level */
    union {
        double threshold;         /* values up to this go to the first child */
        size_t level_branches_at; /* where Tree.pair_lists has a category's (level, branch) pairs */
    };
} TreeNode;

typedef struct {
    Buffer nodes;
    Buffer pair_lists; /* of uint32_t: each list is a count, and then as many pairs */
} Tree;

static inline TreeNode *tree_nodes(const Tree *tree)
{
    return (TreeNode *)tree->nodes.bytes;
}

static inline size_t tree_size(const Tree *tree)
{
    return tree->nodes.length / sizeof(TreeNode);
}

static inline const uint32_t *tree_list(const Tree *tree, size_t at)
{
    return (const uint32_t *)tree->pair_lists.bytes + at;
}

static inline void tree_clear(Tree *tree)
{
    buffer_clear(&tree->nodes);
    buffer_clear(&tree->pair_lists);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)

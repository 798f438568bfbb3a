#include "prune.h"

#include "ensemble.h"

static double root_weight(const TrainingSet *data, const Tree *tree)
{
    const TreeNode *root = tree_nodes(tree);
    if (data->n_classes == 0)
        return root->copies;
    return class_counts_weight(pairs_at(tree_list(tree, root->class_counts_at)),
                               data->settings.class_weights);
}

/* Keeps the smallest subtree that minimises (Breiman et al., 1984, section 10.2)
 *
 *     sum of the leaves' weighted impurities / root's weight + ccp_alpha * leaves.
 *
 * Working up from the leaves, a node stays split only if that costs less than making it a leaf. */
bool tree_prune(const TrainingSet *data, Tree *tree, Error *err)
{
    g_auto(Arena) arena = {0};
    double *costs;
    if (data->settings.ccp_alpha == 0)
        return true;
    TRY(ARENA_NEW(&arena, costs, tree_size(tree), err));
    double leaf_cost =
        ldexp(data->settings.ccp_alpha, 2 * data->target_shift) * root_weight(data, tree);
    for (size_t index = tree_size(tree); index-- > 0;) {
        TreeNode *node = &tree_nodes(tree)[index];
        double as_leaf = node->weighted_impurity + leaf_cost,
               as_split = node->n_children > 0 ? 0 : INFINITY;
        for (size_t i = 0; i < node->n_children; i++)
            as_split += costs[node->first_child + i];
        if (as_leaf <= as_split)
            node->n_children = 0;
        costs[index] = fmin(as_leaf, as_split);
    }
    return true;
}

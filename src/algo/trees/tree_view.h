/* One tree of a model, unpacked for people to read. Nodes are numbered breadth first from 0. */
#pragma once

#include "ensemble.h"

typedef struct {
    StoredNode stored;
    uint32_t parent, first_child, depth;
    Names levels; /* if the parent splits a category, the levels that lead here */
} ViewNode;

typedef struct {
    const ProblemShape *shape;
    const Ensemble *ensemble;
    const ViewNode *nodes;
    size_t count;
} TreeView;

/* Unpacks the nodes down to `depth`, where the root has depth 0. */
bool tree_view_new(const Estimator *estimator, size_t tree, size_t depth, Arena *arena,
                   TreeView *out, Error *err);

/* Counts a node's children in the view. There are none for a leaf, or if they lie below the
 * view's depth; such children have only their `levels` set. */
static inline size_t view_children(const TreeView *view, const ViewNode *node)
{
    return node->first_child < view->count ? node->stored.n_children : 0;
}

static inline bool view_truncates(const TreeView *view, const ViewNode *node)
{
    return view_children(view, node) < node->stored.n_children;
}

static inline double view_weight(const TreeView *view, const StoredNode *node)
{
    return node->weight * view->ensemble->weight_unit;
}

/* The probability of the i-th class in a node's class_counts. */
static inline double view_probability(const TreeView *view, const StoredNode *node, size_t i)
{
    return node->class_counts.items[i][1] *
           view->ensemble->class_weights[node->class_counts.items[i][0]] / node->weight;
}

/* Returns the class that a node would predict, and sets its probability. */
const char *view_class(const TreeView *view, const StoredNode *node, double *probability);

bool view_print_rules(const TreeView *view, Buffer *text, Error *err);
bool view_print_dot(const TreeView *view, Buffer *text, Error *err);

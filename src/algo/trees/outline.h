/* One tree of a model, unpacked for people to read. Nodes are numbered breadth first from 0. */
#pragma once

#include "ensemble.h"

typedef struct {
    StoredNode stored;
    uint32_t parent, first_child, depth;
    Names levels; /* that lead here from the parent, if that splits a category */
} OutlineNode;

typedef struct {
    const Shape *shape;
    const double *class_weights;
    size_t rows; /* in training */
    const OutlineNode *nodes;
    size_t count;
} Outline;

bool outline_new(const Estimator *estimator, size_t tree, Arena *arena, Outline *out, Error *err);

/* The share of the i-th class in a node's tally. */
static inline double outline_share(const Outline *outline, const StoredNode *node, size_t i)
{
    return node->tally.items[i][1] * outline->class_weights[node->tally.items[i][0]] / node->weight;
}

/* The class that a node would predict, and its share. */
const char *outline_class(const Outline *outline, const StoredNode *node, double *share);

bool outline_print_rules(const Outline *outline, Buffer *text, Error *err);
bool outline_print_dot(const Outline *outline, Buffer *text, Error *err);

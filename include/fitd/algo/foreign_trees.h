/* Boosted trees that another library fitted, described in the terms of no library, and stored as
 * the arrays of gradient_boosting. */
#pragma once

#include "fitd/base/bundle.h"

typedef enum { NODE_LEAF, NODE_THRESHOLD, NODE_SET } ForeignNodeKind;

/* A category is known to the trees by its code, which either kind of split may test. */
typedef struct {
    ForeignNodeKind kind;
    uint32_t feature;
    uint32_t children[2]; /* counted from the tree's root */
    bool missing_branch;
    bool set_branch;       /* for the codes in the set; all others take the other branch */
    size_t set, set_count; /* a range of ForeignTrees.sets, in rising order */
    double threshold;      /* values up to this take the first branch */
    double gain;
    double value, cover; /* of a leaf; its cover is the weight of the training rows in it */
} ForeignNode;

typedef struct {
    size_t root, count; /* a range of ForeignTrees.nodes */
    size_t output;
    double scale; /* of its leaves */
} ForeignTree;

typedef struct {
    /* Its position among the tree features: first the numbers, and then the categories. */
    uint32_t position;

    /* For a category, the code of each level, in rising order. One more level is for missing. */
    const uint32_t *codes;
    size_t n_codes;
    bool unseen_is_missing; /* otherwise an unseen level is a code that is in no set */
    bool zero_is_missing;   /* for a threshold */
} ForeignFeature;

/* An output's raw score is its intercept plus its trees' leaves. Each output has as many trees. */
typedef struct {
    const char *objective;
    const ForeignNode *nodes;
    const uint32_t *sets;
    const ForeignTree *trees;
    size_t n_trees;
    const double *intercepts;
    size_t outputs;
    const ForeignFeature *features;
    size_t n_features;
    bool predicts_square; /* the prediction is f |f|, for the raw score f */
} ForeignTrees;

/* The ranges of nodes and sets must be sound. It verifies all that the nodes say. */
bool foreign_trees_store(const ForeignTrees *trees, Bundle *arrays, Error *err);

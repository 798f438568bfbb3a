/* The parameters that a tree and a forest share (TreeParams), and their values once defaults and
 * fractions are resolved for one problem (TreeSettings). */
#pragma once

#include "fitd/algo/class_weight.h"

typedef enum {
    CRITERION_GINI,
    CRITERION_ENTROPY,
    CRITERION_GAIN_RATIO,
    CRITERION_SQUARED_ERROR
} Criterion;

extern const char *const criterion_names[];

enum { SPLIT_BINARY, SPLIT_MULTIWAY };

typedef struct {
    int criterion, split;
    int64_t max_depth;
    NumberOrWord min_samples_split, min_samples_leaf;
    double ccp_alpha;
    const ParamTree *class_weight;

    /* Only a forest has these. */
    int64_t n_estimators, max_bins;
    NumberOrWord max_features;
    bool bootstrap;
} TreeParams;

#define TREE_PARAM_ROWS                                                                            \
    PARAM_CHOICE(TreeParams, criterion, .words = criterion_names,                                  \
                 .help = "What a split should improve: gini (the default), entropy or gain_ratio " \
                         "for classes, and squared_error for regression."),                        \
        PARAM_CHOICE(TreeParams, split, .initial = "binary",                                       \
                     .words = PARAM_WORDS("binary", "multiway"),                                   \
                     .help = "binary parts a category's levels into two sets (CART); multiway "    \
                             "gives each a branch (ID3, C4.5). Numbers always split in two."),     \
        PARAM_INT(TreeParams, max_depth, .min = 1,                                                 \
                  .help = "The most questions on the way to a leaf; by default, no limit."),       \
        PARAM_MIXED(TreeParams, min_samples_split, .initial = "2", .above_min = true,              \
                    .help = "The fewest rows that may be split: a count, or a share of all."),     \
        PARAM_MIXED(TreeParams, min_samples_leaf, .initial = "1", .above_min = true,               \
                    .help = "The fewest rows in a leaf: a count, or a share of all."),             \
        PARAM_REAL(TreeParams, ccp_alpha, .initial = "0",                                          \
                   .help = "Prunes branches that lower the tree's impurity by no more than this "  \
                           "for each leaf that they add."),                                        \
        PARAM_CLASS_WEIGHT(TreeParams)

typedef struct {
    Criterion criterion;
    bool multiway;
    size_t max_depth, min_samples_split, min_samples_leaf;
    double ccp_alpha;
    const double *class_weights; /* NULL for regression */

    /* With row weights, a row stands for a whole number of copies, and the two limits above count
     * copies. Without them, the limits count distinct rows. */
    const uint32_t *row_copies; /* NULL without row weights */
    size_t tree_copies;         /* how many copies a tree has; with a bootstrap, its draws */

    size_t max_bins;     /* SIZE_MAX gives every distinct value its own bin */
    size_t max_features; /* how many features a node draws; 0 tries all, in order of name */
} TreeSettings;

Criterion criterion_of(const ProblemShape *shape);

static inline bool criterion_uses_entropy(Criterion criterion)
{
    return criterion == CRITERION_ENTROPY || criterion == CRITERION_GAIN_RATIO;
}

/* Resolves the settings of a single tree. A forest then sets max_bins and max_features. */
bool tree_settings_of(const Problem *problem, bool bootstrap, Arena *arena, TreeSettings *out,
                      Error *err);

/* The split criteria. They scan a node's entries, which can be split wherever the bin changes.
 *
 *     gain       = weighted impurity of the node - sum of those of its children
 *     split info = sum over children of w log2(W / w)
 *
 * Here W is the node's weight and w is a child's. node_stats.h defines the impurities. C4.5's
 * gain ratio is gain / split info. */
#pragma once

#include "entries.h"

/* Gains that differ by less than this fraction of the node's weighted impurity are tied, and the
 * first one found wins. */
#define TIE_MARGIN 1e-12

/* A split whose gain trails another's by this fraction of the weighted impurity can neither win
 * nor affect a tie, so the search may skip it. */
#define SKIP_MARGIN (1e6 * TIE_MARGIN)

typedef struct {
    size_t at; /* the first entry on the right */
    double gain, left_weight;
} SplitPoint;

/* One class's weight on each side of a split point, and the class_term of each weight. */
typedef struct {
    double left, right;
    double left_term, right_term;
} ClassSides;

/* Finds the binary split with the highest gain that leaves min_samples_leaf rows on each side.
 * Returns false if none exceeds `*gain_to_beat`. Otherwise it raises that to what a later split
 * must exceed. `sides` is scratch space, with an item for each class. */
bool find_split_point(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                      ClassSides *sides, double *gain_to_beat, SplitPoint *out);

/* Returns the gain of giving each bin its own child, and sets that split's split info. */
double multiway_gain(const TrainingSet *data, const NodeStats *stats, BinEntries entries,
                     ClassSides *sides, double *split_info);

/* One child's term of the split info. */
static inline double split_info_term(double weight, double total)
{
    return weight > 0 ? weight * log2(total / weight) : 0;
}

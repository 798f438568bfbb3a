/* Frequent itemsets as a prefix tree in flat arrays.
 *
 * The frequent items are ranked from 1, the rarest first. Each node is its parent's set with one
 * item of higher rank. Nodes are in order of length, then of ranks: node 0 is the empty set, node r
 * holds the item of rank r alone, and the children of a node are adjacent. */
#pragma once

#include "fitd/base/bundle.h"

/* Every subset of a frequent itemset is frequent, so a longer one would imply more than
 * MAX_ITEMSETS. */
enum { MAX_ITEMSET_LENGTH = 22, MAX_ITEMSETS = 5000000 };
_Static_assert((2 << MAX_ITEMSET_LENGTH) - 1 > MAX_ITEMSETS,
               "a longer itemset would be within the limit");

enum { EMPTY_SET = 0 };

typedef struct {
    size_t nodes;             /* including the empty set */
    const uint32_t *parents;  /* of each node */
    const uint32_t *ranks;    /* of each node's last item */
    const uint32_t *counts;   /* of the baskets that hold each node's set */
    const uint32_t *children; /* node n has those from children[n] up to children[n + 1] */
} Itemsets;

typedef struct {
    size_t first, end;
} NodeRange;

/* Sets `children` from `parents`. */
bool itemsets_link(Itemsets *sets, Arena *arena, Error *err);

/* The bundle borrows the arrays. Loading verifies the shape of the tree. */
void itemsets_store(const Itemsets *sets, Bundle *bundle);
bool itemsets_load(const Bundle *bundle, Arena *arena, Itemsets *out, Error *err);

/* Lists a node's ranks in rising order, and returns how many there are. */
size_t itemsets_members(const Itemsets *sets, uint32_t node, uint32_t ranks[MAX_ITEMSET_LENGTH]);

static inline size_t itemsets_items(const Itemsets *sets)
{
    return sets->children[1] - 1;
}

/* The sets that are one item longer than those of `level`. The first level is {0, 1}. */
static inline NodeRange itemsets_next_level(const Itemsets *sets, NodeRange level)
{
    return (NodeRange){sets->children[level.first], sets->children[level.end]};
}

/* Returns the node for this node's itemset plus an item of higher rank, or EMPTY_SET if that is
 * not frequent. */
static inline uint32_t itemsets_child(const Itemsets *sets, uint32_t node, uint32_t rank)
{
    if (node == EMPTY_SET)
        return rank;
    uint32_t at = sets->children[node], span = sets->children[node + 1] - at;
    if (span == 0)
        return EMPTY_SET;
    for (; span > 1; span -= span / 2)
        at += sets->ranks[at + span / 2] <= rank ? span / 2 : 0;
    return sets->ranks[at] == rank ? at : EMPTY_SET;
}

/* Finds the frequent itemsets of baskets, by either of two methods that give the same tree. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/progress.h"
#include "itemsets.h"

enum { BASKET_END = 0 };

/* The baskets with their rare items removed, and the others replaced by their ranks. */
typedef struct {
    size_t min_count;        /* how many baskets make an itemset frequent */
    size_t items;            /* how many items are frequent */
    const uint32_t *columns; /* the layout's column for the item of rank r, at r - 1 */
    const uint32_t *counts;  /* of all baskets, then of those with each rank */

    /* Each basket's ranks in rising order, followed by one or more of BASKET_END. */
    const uint32_t *entries;
    size_t length;
} RankedBaskets;

bool rank_baskets(const Features *x, double min_support, Arena *arena, RankedBaskets *out,
                  Error *err);

typedef struct {
    RankedBaskets baskets;
    size_t max_length;   /* at least 1 */
    size_t max_itemsets; /* at most MAX_ITEMSETS */
    Progress progress;
} Mining;

/* Fails if there are more than `max_itemsets`. */
bool mine_eclat(const Mining *mining, Arena *arena, Itemsets *out, Error *err);

/* This does not check `max_itemsets`, so the baskets must be known to be within it. */
bool mine_apriori(const Mining *mining, Arena *arena, Itemsets *out, Error *err);

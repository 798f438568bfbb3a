/* From baskets to their frequent itemsets, by either of two methods that give the same tree. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/progress.h"
#include "itemsets.h"

enum { BASKET_END = 0 };

/* The baskets with their frequent items alone. */
typedef struct {
    size_t min_count;        /* of the baskets that make a set frequent */
    size_t items;            /* that are frequent */
    const uint32_t *columns; /* the layout's column for the item of rank r, at r - 1 */
    const uint32_t *counts;  /* of all baskets, then of those with each rank */

    /* Each basket's ranks in rising order, followed by one or more of BASKET_END. */
    const uint32_t *entries;
    size_t length;
} RankedBaskets;

/* Whether there are too many for places among the entries to be 32-bit numbers. */
bool too_many_entries(const Features *x);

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

/* Only for baskets that are known to be within that limit. */
bool mine_apriori(const Mining *mining, Arena *arena, Itemsets *out, Error *err);

/* Chooses the items to offer with a cart. */
#pragma once

#include "fitd/algo/recommendations.h"
#include "rule_model.h"
#include "top_k.h"

/* A step of the search, in the units of Estimator.row_cost. */
enum { SEARCH_STEP_COST = 50 };

/* The scratch space for answering carts one after another, on one thread. */
typedef struct {
    const RuleModel *model;
    RecommendLimits limits; /* the thresholds are set, and the limit is at most the items */
    const bool *excluded;   /* by rank, the items never to offer; NULL for none */
    size_t steps;           /* the work of all its searches so far */

    const uint32_t *cart; /* ranks, rising */
    size_t cart_size;
    bool *in_cart;         /* by rank */
    AssociationRule *best; /* by the consequent's rank; its itemset is EMPTY_SET if there is none */
    TopK empty_top;
    AssociationRule *offers;
} Recommender;

bool recommender_init(Recommender *recommender, const RuleModel *model, RecommendLimits limits,
                      const bool *excluded, Arena *arena, Error *err);

/* Lists the offers for a cart of rising, distinct ranks, the best first. The list lasts until the
 * next call. Each offer is a rule whose consequent is the item's rank.
 *
 * An item is ranked by its most confident rule whose antecedent is in the cart, among the rules
 * that meet the limits and have a lift above 1. The most popular of the other items fill any places
 * that remain, as rules with an empty antecedent. */
Rules recommend(Recommender *recommender, const uint32_t *cart, size_t size);

/* The same, by popularity alone. */
Rules recommend_popular(Recommender *recommender, const uint32_t *cart, size_t size);

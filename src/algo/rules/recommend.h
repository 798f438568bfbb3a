/* Recommends items to add to a cart. */
#pragma once

#include "rule_model.h"

typedef struct {
    double min_confidence, min_lift;
    size_t max_items;
} RecommendLimits;

/* Writes the member `recommendations`. An item is ranked by its most confident rule whose
 * antecedent is in the cart, among the rules that meet the limits and have a lift above 1. The
 * most popular of the other items fill any places that remain. */
bool write_recommendations(const RuleModel *model, const ItemSelection *cart,
                           RecommendLimits limits, Writer *out, Error *err);

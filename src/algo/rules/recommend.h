/* What to suggest for a cart. */
#pragma once

#include "rule_model.h"

typedef struct {
    double min_confidence, min_lift;
    size_t max_items;
} RecommendLimits;

/* The member `recommendations`: each item by its most confident rule from a part of the cart, among
 * those within the limits and with a lift above 1, and then the most popular of the other items. */
bool write_recommendations(const RuleModel *model, const Selection *cart, RecommendLimits limits,
                           Writer *out, Error *err);

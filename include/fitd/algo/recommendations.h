/* What other layers ask about the recommendations of an estimator of association rules. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/base/dictionary.h"

/* Which rules may recommend, and how many items. A threshold of NaN stands for the model's own. */
typedef struct {
    double min_confidence, min_lift;
    int64_t limit;
} RecommendLimits;

/* The parameters of a struct whose member `limits` is a RecommendLimits. */
/* clang-format off */
#define PARAM_RECOMMEND_LIMITS(Type, least_limit)                                                  \
    {.name = "min_confidence", .kind = PARAM_KIND_REAL,                                            \
     .offset = offsetof(Type, limits.min_confidence), .max = 1,                                    \
     .help = "The least confidence of a rule to recommend by, in place of the model's."},          \
    {.name = "min_lift", .kind = PARAM_KIND_REAL, .offset = offsetof(Type, limits.min_lift),       \
     .help = "The least lift of a rule to recommend by, in place of the model's. A lift of 1 or "  \
             "less never recommends."},                                                            \
    {.name = "limit", .kind = PARAM_KIND_INT, .offset = offsetof(Type, limits.limit),              \
     .initial = "10", .min = (least_limit), .help = "The most items to recommend for a cart."}
/* clang-format on */

/* Estimates the work of answering a cart of `size` items, in the units of Estimator.row_cost. */
size_t recommendation_cost(const Estimator *estimator, size_t size, size_t limit);

/* The work, in the same units, after which /evaluate settles for a sample. It is a few seconds. */
#define MAX_HIT_RATE_COST ((size_t)10000000000)

typedef struct {
    size_t count;
    Sparse items; /* codes in `names`, distinct within each basket */
    const Dictionary *names;
} HeldOutBaskets;

typedef struct {
    size_t baskets, items; /* the baskets of two or more items, and the items in them */
    size_t hidden;         /* of those items: all, or an even sample */
    size_t infrequent;     /* of the hidden items, those that the model can never offer */
    size_t hits;           /* of the hidden items, those that were recommended */
    size_t popular_hits;   /* and those among the most popular items outside the cart */
} HitCounts;

/* Hides each item of each basket in turn, and recommends for the rest of the basket. It stops
 * soon after its work passes `max_cost`. */
bool count_hits(const Estimator *estimator, HeldOutBaskets baskets, RecommendLimits limits,
                size_t max_cost, HitCounts *out, Warnings *warnings, Error *err);

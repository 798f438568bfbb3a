/* The query /recommend. */
#pragma once

#include "recommend.h"

typedef struct {
    Names items;
    const ParamTree *carts;
    Names exclude;
    RecommendLimits limits;
} CartQuery;

/* `params` is a CartQuery. */
bool answer_recommend(const Estimator *estimator, const void *params, QueryReply *answer,
                      Error *err);

/* Decides whether a new version becomes `live`. */
#pragma once

#include "fitd/model/train.h"
#include "fitd/store/models.h"

/* Both members are NULL if the model has no live version. */
typedef struct {
    const AliasRecord *alias;
    const VersionRecord *version;
} LiveVersion;

bool live_find(Store *store, const char *model, Arena *arena, LiveVersion *out, Error *err);

typedef struct {
    bool promoted;
    const char *reason; /* a sentence for the user */
} PromotionDecision;

/* The request's `promote`, and the result of the job's comparison with live. */
typedef struct {
    PromotionMode mode;

    int64_t compared_version; /* the live version that it was compared with, or 0 */
    Comparison comparison;
} PromotionRequest;

/* The reason belongs to the arena. */
bool promotion_decide(const PromotionRequest *request, LiveVersion live,
                      const VersionRecord *candidate, Arena *arena, PromotionDecision *out,
                      Error *err);

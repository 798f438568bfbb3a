/* Stores a model as the next version of its name, and promotes it or not. */
#pragma once

#include "parts.h"
#include "promotion.h"

/* The job succeeds in the same transaction. */
bool publish_trained(Service *service, Job *job, Model *model, const PromotionRequest *request,
                     Error *err);

typedef struct {
    int64_t version;
    const char *decision; /* {promoted, promotion} */
} PublishedVersion;

/* The arena keeps the verdict. */
bool publish_imported(Service *service, const char *name, Model *model, PromotionMode mode,
                      const KeyClaim *claim, Arena *arena, PublishedVersion *out, Error *err);

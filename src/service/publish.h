/* Stores a model as the next version of its name, and promotes it or not. */
#pragma once

#include "parts.h"
#include "promotion.h"

/* Marks the job as succeeded in the same transaction that stores its version. */
bool publish_trained(Service *service, Job *job, Model *model, const PromotionRequest *request,
                     Error *err);

typedef struct {
    int64_t version;
    const char *decision; /* a JSON object with `promoted` and `promotion` */
} PublishedVersion;

/* `out->decision` belongs to the arena. */
bool publish_imported(Service *service, const char *name, Model *model, PromotionMode mode,
                      const IdempotencyClaim *claim, Arena *arena, PublishedVersion *out,
                      Error *err);

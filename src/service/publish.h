/* Stores a model as the next version of its name, and promotes it or not. */
#pragma once

#include "parts.h"
#include "promotion.h"

typedef struct {
    const char *name;
    Model *model;
    const PromotionRequest *request;
    Job *job;             /* NULL for an import; it succeeds in the same transaction */
    const Import *import; /* NULL for a job */
} NewVersion;

typedef struct {
    int64_t version;
    const char *decision; /* a JSON object with `promoted` and `promotion` */
} PublishedVersion;

/* `out->decision` belongs to the arena. */
bool publish(Service *service, NewVersion incoming, Arena *arena, PublishedVersion *out,
             Error *err);

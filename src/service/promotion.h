/* Whether a new version becomes `live`. */
#pragma once

#include "fitd/model/train.h"
#include "fitd/store/models.h"

/* Both NULL if the model has no live version. */
typedef struct {
    const AliasRecord *alias;
    const VersionRecord *version;
} Live;

bool live_find(Store *store, const char *model, Arena *arena, Live *out, Error *err);

typedef struct {
    bool promoted;
    const char *reason; /* a sentence for the user */
} Verdict;

/* What a job brings to the decision. */
typedef struct {
    Promotion asked;

    int64_t rival; /* the live version that it was compared with, or 0 */
    Comparison comparison;
} Bid;

/* The reason belongs to the arena. */
bool promotion_decide(const Bid *bid, Live live, const VersionRecord *candidate, Arena *arena,
                      Verdict *out, Error *err);

/* Whether a new version becomes `live`. */
#pragma once

#include "fitd/model/recipe.h"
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

Verdict promotion_decide(Promotion asked, Live live, const VersionRecord *candidate);

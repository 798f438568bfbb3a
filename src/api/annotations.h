/* The text that callers attach to versions and changes: tags, and reasons for the history. */
#pragma once

#include "fitd/base/document.h"
#include "fitd/http/http.h"
#include "fitd/service/models.h"

#define PARAM_TAGS(Type)                                                                           \
    PARAM_STRING(Type, tags,                                                                       \
                 .help = "Tags for the new version, as in commit:9f2c,nightly, or in JSON.")
#define PARAM_REASON(Type)                                                                         \
    PARAM_STRING(Type, reason, .help = "Why the change is made, for the model's history.")

/* Queries that have only that one option. */
extern const ParamTable tags_params, reason_params;

/* Takes an object, a list of words that are KEY or KEY:VALUE, or a query's spelling of either.
 * NULL and null mean no tags. `out` is a JSON object of strings, which the arena owns. */
bool parse_tags(const cJSON *given, Arena *arena, const char **out, Error *err);

/* Attributes a change to the caller, with a reason that may be NULL. */
bool attribute(const HttpCall *call, const char *reason, Attribution *out, Error *err);

/* The same, for a call whose query is reason_params. */
bool bind_reason(HttpCall *call, Attribution *out, Error *err);
bool bind_query_with_reason(HttpCall *call, const ParamTable *table, void *values, Attribution *out,
                            Error *err);

/* Refuses a call by its path and query alone. A token's patterns are checked here for every route,
 * before anything is looked up, so a refusal cannot tell whether a name exists. */
#include "fitd/api/api.h"

#include "handlers.h"
#include "request.h"

bool route_needs_primary(const HttpRoute *route)
{
    if (route->scope != HTTP_READ)
        return route->scope <= HTTP_TRAIN;
    return g_str_has_prefix(route->path, "/v1/datasets") ||
           g_str_has_prefix(route->path, "/v1/jobs");
}

static bool refuse_name(const char *kind, const char *patterns, const char *field, Error *err)
{
    if (!*patterns)
        return fail(err, ERR_FORBIDDEN, field,
                    "your token covers no %s; ask for one with patterns for them", kind);
    return fail(err, ERR_FORBIDDEN, field,
                "your token covers only the %s that match %s; use such a name", kind, patterns);
}

/* What follows an @ is a version or an alias. */
static bool require_model(const HttpCall *call, const char *ref, const char *field, Error *err)
{
    return patterns_match(call->patterns.models, (Text){ref, strcspn(ref, "@")}) ||
           refuse_name("models", call->patterns.models, field, err);
}

bool require_dataset(const HttpCall *call, const char *name, const char *field, Error *err)
{
    if (name && strchr(name, '@'))
        return require_model(call, name, field, err);
    return !name || patterns_allow_dataset(call->patterns, name) ||
           refuse_name("data sets", call->patterns.datasets, field, err);
}

static bool check_names(const HttpCall *call, Error *err)
{
    const char *path = call->route->path;
    if (strstr(path, "/models/{"))
        TRY(require_model(call, call->captures[0], NULL, err));
    if (strstr(path, "/datasets/{"))
        TRY(require_dataset(call, call->captures[0], NULL, err));
    const cJSON *dataset = cJSON_GetObjectItemCaseSensitive(call->query, "dataset");
    return require_dataset(call, cJSON_GetStringValue(dataset), "dataset", err);
}

bool api_admit(const HttpCall *call, Error *err)
{
    if (!patterns_allow_all(call->patterns))
        TRY(check_names(call, err));
    return !route_needs_primary(call->route) || service_require_primary(call->app, err);
}

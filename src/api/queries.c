#include "queries.h"

#include "handlers.h"
#include "request.h"

static const char *query_name(const HttpRoute *route)
{
    return strrchr(route->path, '/') + 1;
}

/* The first algorithm that answers the query. */
static const Algorithm *first_algorithm_with(const char *name)
{
    size_t i = 0;
    while (!algorithm_query(algorithm_at(i), name))
        i++;
    return algorithm_at(i);
}

const Query *route_query(const HttpRoute *route)
{
    const char *name = query_name(route);
    return route->handler == answer_model_query ? algorithm_query(first_algorithm_with(name), name)
                                                : NULL;
}

/* A list of lists in `items` is another way to write `carts`. */
static void rename_nested_items(cJSON *body)
{
    cJSON *items = cJSON_GetObjectItemCaseSensitive(body, "items");
    if (cJSON_IsArray(items) && cJSON_IsArray(items->child) && !tree_has(body, "carts"))
        cJSON_AddItemToObject(body, "carts", cJSON_DetachItemViaPointer(body, items));
}

/* A query that takes a body accepts its parameters there and in the URL alike. */
static bool bind_params(HttpCall *call, const Query *query, void *params, Error *err)
{ /* Binding the URL's parameters first refuses unknown ones, so few are left to merge. */
    TRY(bind_query(call, &query->params, params, err));
    if (!query->takes_body)
        return true;
    cJSON *body;
    TRY(parse_body(call, "the parameters as a JSON object", &body, err));
    TRY(merge_members(body, call->query, err));
    if (params_find(&query->params, "carts"))
        rename_nested_items(body);
    return params_bind(&query->params, body, &call->arena, params, err);
}

bool answer_model_query(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(load_model(call, &ref, &loaded, err));

    const char *name = query_name(call->route);
    const Algorithm *algorithm = model_algorithm(loaded.model);
    const Query *query = algorithm_query(algorithm, name);
    if (!query)
        return fail(err, ERR_INVALID, NULL,
                    "\"%s\" is a %s model, which has no /%s; train one with algorithm=%s", ref.name,
                    algorithm->name, name, first_algorithm_with(name)->name);

    void *params = arena_alloc(&call->arena, 1, query->params.size, err);
    TRY(params && bind_params(call, query, params, err));
    QueryReply answer = {.json = &call->reply};
    begin_serving_reply(call, &ref, &loaded);
    bool answered = query->answer(model_estimator(loaded.model), params, &answer, err);
    if (answer.media_type) {
        writer_clear(&call->reply);
        call->reply = (Writer){.buffer = answer.text};
        call->media_type = answer.media_type;
    } else {
        buffer_clear(&answer.text);
        write_end(&call->reply);
    }
    return answered;
}

/* The questions that algorithms answer, such as /rules. */
#include "fitd/api/api.h"
#include "handlers.h"
#include "request.h"

static bool wrong_method(HttpCall *call, const char *name, const char *allowed, Error *err)
{
    http_add_header(call, "Allow", allowed);
    return fail(err, ERR_METHOD, NULL, "/%s is called with %s", name, allowed);
}

/* NAME, if the route's path is /v1/models/{...}/NAME; else NULL. */
static const char *call_on_model(const HttpRoute *route)
{
    if (!g_str_has_prefix(route->path, "/v1/models/{"))
        return NULL;
    const char *rest = strchr(route->path, '}') + 1;
    return *rest == '/' && !strchr(rest, '{') ? rest + 1 : NULL;
}

/* Finds an algorithm that answers the query. Any other call on a model arrives here too, if its
 * name is misspelt or its method is wrong. */
static bool find_owner(HttpCall *call, const char *name, const Algorithm **out, Error *err)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < algorithm_count(); i++) {
        const Algorithm *algorithm = algorithm_at(i);
        if (algorithm_query(algorithm, name)) {
            *out = algorithm;
            return true;
        }
        for (const Query *query = algorithm->queries; query && query->name; query++)
            g_ptr_array_add(known, (char *)query->name);
    }
    for (const HttpRoute *route = api_routes; route->method; route++) {
        const char *other = call_on_model(route);
        if (other && g_str_equal(other, name))
            return wrong_method(call, name, route->method, err);
        if (other)
            g_ptr_array_add(known, (char *)other);
    }
    return fail(err, ERR_NOT_FOUND, NULL, "models have no call /%.*s; the nearest is /%s",
                TEXT_EXCERPT(text_of(name)),
                names_nearest((Names){(const char *const *)known->pdata, known->len}, name));
}

/* A query that takes a body accepts its parameters there and in the URL alike. */
static bool bind_params(HttpCall *call, const Query *query, void **out, Error *err)
{
    const cJSON *given = call->query;
    if (query->takes_body) {
        cJSON *body;
        TRY(parse_body(call, "the parameters as a JSON object", &body, err));
        TRY(merge_members(body, call->query, err));
        given = body;
    }
    void *params = arena_alloc(&call->arena, 1, query->params.size, err);
    TRY(params && params_bind(&query->params, given, &call->arena, params, err));
    *out = params;
    return true;
}

static bool answer_query(HttpCall *call, const Query *query, const ModelRef *ref,
                         const LoadedModel *loaded, Error *err)
{
    void *params;
    TRY(bind_params(call, query, &params, err));

    Answer answer = {.json = &call->reply};
    begin_serving_reply(call, ref, loaded);
    bool answered = query->answer(model_estimator(loaded->model), params, &answer, err);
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

static bool ask(HttpCall *call, const char *name, bool posted, Error *err)
{
    USE_RESERVE;
    g_auto(LoadedModel) loaded = {0};
    const Algorithm *owner;
    ModelRef ref;
    TRY(find_owner(call, name, &owner, err));
    TRY(model_ref_parse(call->captures[0], &ref, err));
    TRY(models_load(call->app, &ref, &loaded, err));

    const Algorithm *algorithm = model_algorithm(loaded.model);
    const Query *query = algorithm_query(algorithm, name);
    if (!query)
        return fail(err, ERR_INVALID, NULL,
                    "\"%s\" is a %s model, which has no /%s; train one with algorithm=%s", ref.name,
                    algorithm->name, name, owner->name);
    if (query->takes_body != posted)
        return wrong_method(call, name, query->takes_body ? "POST" : "GET", err);
    return answer_query(call, query, &ref, &loaded, err);
}

/* These two have routes of their own, as they need a narrower scope than other GETs. */
bool get_rules(HttpCall *call, Error *err)
{
    return ask(call, "rules", false, err);
}

bool get_itemsets(HttpCall *call, Error *err)
{
    return ask(call, "itemsets", false, err);
}

bool get_query(HttpCall *call, Error *err)
{
    return ask(call, call->captures[1], false, err);
}

bool post_query(HttpCall *call, Error *err)
{
    return ask(call, call->captures[1], true, err);
}

/* Training has two forms. With `algorithm` in the query, the query is the request and the body is
 * the table. Otherwise the body is the request, in JSON, and holds the table or names it. */
#include "annotations.h"
#include "fitd/base/json.h"
#include "fitd/service/jobs.h"
#include "handlers.h"
#include "request.h"

/* What a training call holds besides the request that recipe_parse takes. */
typedef struct {
    Upload upload;
    bool has_table;
    const ParamTree *wait;
    const char *tags; /* kept out of the recipe, since they can change and a model cannot */
} TrainCall;

static bool is_request_key(Text key)
{
    for (size_t i = 0; i < recipe_params.count; i++)
        if (text_equal(key, text_of(recipe_params.rows[i].name)))
            return true;
    return text_equal(key, text_of("data"));
}

/* Whether the body is one JSON object that has a key of a training request. Such a body cannot be
 * meant as a table, because it would have only one row. */
static bool is_json_request(Text body)
{
    g_auto(JsonScanner) scanner = json_scanner(body);
    JsonValue value;
    Error ignored;
    bool has_request_key = false, has_setting = false, more;
    if (!json_value(&scanner, &value, &ignored) || value.type != JSON_OBJECT)
        return false;
    for (Text key; json_next_member(&scanner, &more, &key, &ignored);) {
        if (!more)
            return has_request_key && json_at_end(&scanner);
        bool is_request = is_request_key(key), is_data = text_equal(key, text_of("data"));
        if (!json_value(&scanner, &value, &ignored))
            return false;
        /* A list or object under any other key is rows or a column. A column of a pandas frame is
         * an object, and may have the name of a request's key. */
        if (!is_request && !has_setting && (value.type == JSON_ARRAY || value.type == JSON_OBJECT))
            return false;
        has_request_key |= is_request;
        has_setting |= is_request && !is_data && value.type != JSON_OBJECT;
        if (!json_skip(&scanner, value.type, &ignored))
            return false;
    }
    return false;
}

/* Gathers the algorithm's parameters, given one by one or as ?params={...}, under `params`. */
static bool nest_params(cJSON *request, const cJSON *flat, Error *err)
{
    g_autoptr(cJSON) given = cJSON_DetachItemFromObjectCaseSensitive(request, "params");
    g_autoptr(cJSON) params = NULL;
    if (!document_parse(text_of(given ? given->valuestring : "{}"), &params, err))
        return fail(err, err->kind, "params", "in params, %s", err->message);
    if (!cJSON_IsObject(params))
        return fail(err, ERR_INVALID, "params", "params must be a JSON object, such as {\"C\":10}");
    TRY(merge_members(params, flat, err));
    cJSON_AddItemToObject(request, "params", g_steal_pointer(&params));
    return true;
}

static bool read_query_form(HttpCall *call, const char *algorithm_name, cJSON **request,
                            TrainCall *out, Error *err)
{
    if (is_json_request(call->body))
        return fail(err, ERR_INVALID, "algorithm",
                    "with algorithm in the query the body must be a table, but it is a JSON "
                    "request; put the whole request in the query or in the body");
    const Algorithm *algorithm;
    TRY(algorithm_find(algorithm_name, &algorithm, err));

    enum { RECIPE, WAIT, PARAMS, READING, TAGS, TABLES };
    const ParamTable *tables[TABLES] = {&recipe_params, &wait_params, &algorithm->params,
                                        &read_params, &tags_params};
    ParamTree *given[TABLES];
    TRY(params_split(tables, TABLES, call->query, &call->arena, given, err));
    *request = cJSON_Duplicate(given[RECIPE], true);
    out->wait = given[WAIT];
    out->has_table = text_trim(call->body).length > 0;
    TRY(parse_tags(tree_first(given[TAGS]), &call->arena, &out->tags, err));
    TRY(nest_params(*request, given[PARAMS], err));
    return make_upload(call, given[READING], &out->upload, err);
}

static bool belongs_to_request(const char *name)
{
    for (size_t i = 0; i < algorithm_count(); i++)
        if (params_find(&algorithm_at(i)->params, name))
            return true;
    return params_find(&recipe_params, name) || params_find(&tags_params, name);
}

/* A request that mixes the two forms gets a message that says so, instead of a JSON syntax
 * error. */
static bool check_json_form(const HttpCall *call, Error *err)
{
    const cJSON *option;
    cJSON_ArrayForEach (option, call->query)
        if (belongs_to_request(option->string))
            return fail(err, ERR_INVALID, option->string,
                        "%s is in the query but algorithm is not; put the whole request in the "
                        "query, with a table as the body, or all of it in a JSON body",
                        option->string);

    g_auto(JsonScanner) scanner = json_scanner(call->body);
    const char *type = http_header(call, "Content-Type");
    JsonValue value;
    Error cause;
    bool opens_as_json = json_value(&scanner, &value, &cause);
    if (opens_as_json ? value.type == JSON_OBJECT
                      : type && g_str_has_prefix(type, "application/json"))
        return true;
    return fail(err, ERR_INVALID, "algorithm",
                "no algorithm is named; add ?algorithm=NAME to train on a table in the body, or "
                "send {\"algorithm\": NAME, \"dataset\": NAME}");
}

static bool refuse_read_keys(const cJSON *request, Error *err)
{
    const cJSON *key;
    cJSON_ArrayForEach (key, request)
        if (key->string && params_find(&read_params, key->string))
            return fail(err, ERR_INVALID, key->string,
                        "%s says how to read a table; put it in the query of the call that sends "
                        "the table, which for a data set is its upload",
                        key->string);
    return true;
}

static bool read_json_form(HttpCall *call, cJSON **request, TrainCall *out, Error *err)
{
    enum { WAIT, READING, TABLES };
    const ParamTable *tables[TABLES] = {&wait_params, &read_params};
    ParamTree *given[TABLES];
    Text data;
    TRY(check_json_form(call, err));
    TRY(document_parse_except(call->body, "data", &data, request, err));
    TRY(refuse_read_keys(*request, err));
    g_autoptr(cJSON) tags = cJSON_DetachItemFromObjectCaseSensitive(*request, "tags");
    TRY(parse_tags(tags, &call->arena, &out->tags, err));
    TRY(params_split(tables, TABLES, call->query, &call->arena, given, err));
    TRY(make_upload(call, given[READING], &out->upload, err));
    out->upload.body = data;
    out->upload.content_type = "application/json";
    out->has_table = data.bytes && !text_equal(text_trim(data), text_of("null"));
    out->wait = given[WAIT];
    return true;
}

static void drop_body(void *call)
{
    http_drop_body(call);
}

static bool submit(HttpCall *call, JobWait *wait, Error *err)
{
    const char *model = call->captures[0]; /* the path's {name} */
    const char *algorithm =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(call->query, "algorithm"));
    TrainCall train = {0};
    g_autoptr(cJSON) request = NULL;
    g_autoptr(Recipe) recipe = NULL;
    g_auto(IdempotencyClaim) claim = {0};

    TRY(name_check(model, "model", err));
    TRY(algorithm ? read_query_form(call, algorithm, &request, &train, err)
                  : read_json_form(call, &request, &train, err));
    TRY(params_bind(&wait_params, train.wait, &call->arena, wait, err));
    TRY(recipe_parse(request, &recipe, err));
    TRY(require_dataset(call, recipe->keys.dataset, "dataset", err));
    if (recipe->keys.dataset && !train.has_table)
        TRY(refuse_read_options(call, err));
    TRY(claim_idempotency_key(call, &claim, err));
    Submission submission = {
        .model = model,
        .recipe = recipe,
        .claim = &claim,
        .upload = train.has_table ? &train.upload : NULL,
        .release_upload = drop_body,
        .context = call,
        .caller = call->caller,
        .tags = train.tags,
        .wait = wait->wait,
    };
    return jobs_submit(call->app, &submission, &wait->job, err);
}

bool post_train(HttpCall *call, Error *err)
{
    JobWait *wait;
    TRY(ARENA_NEW(&call->arena, wait, 1, err));
    TRY(submit(call, wait, err));
    return answer_submission(call, wait, err);
}

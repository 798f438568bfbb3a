/* The routes that list, describe and delete models, and that set their aliases and tags. */
#include "annotations.h"
#include "fitd/model/plots.h"
#include "handlers.h"
#include "request.h"

bool list_models(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    return models_write_list(call->app, call->patterns, page, &call->reply, err);
}

bool get_model(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(bind_no_params(call, err) && load_model(call, &ref, &loaded, err));
    if (call->scope <= HTTP_READ)
        return models_write_document(call->app, &loaded, ref.name, call->patterns, &call->reply,
                                     err);
    write_object(&call->reply, NULL);
    write_string(&call->reply, "name", ref.name);
    write_count(&call->reply, "version", (uint64_t)loaded.version);
    TRY(model_write_form(loaded.model, &call->reply, err));
    write_end(&call->reply);
    return true;
}

typedef struct {
    const char *path;
    int64_t limit, offset;
} DetailsRequest;

static const Param details_rows[] = {
    PARAM_STRING(DetailsRequest, path,
                 .help = "A list or object in the model's details, as a JSON Pointer such as "
                         "/components or /components/0."),
    PARAM_PAGE(DetailsRequest),
};
const ParamTable details_params = PARAM_TABLE(DetailsRequest, details_rows);

bool get_details(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    DetailsRequest request;
    TRY(bind_query(call, &details_params, &request, err) && load_model(call, &ref, &loaded, err));
    begin_serving_reply(call, &ref, &loaded);
    TRY(model_write_details(loaded.model, request.path ? request.path : "", (size_t)request.offset,
                            (size_t)request.limit, &call->reply, err));
    write_end(&call->reply);
    return true;
}

bool get_plots(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(bind_no_params(call, err) && load_model(call, &ref, &loaded, err));
    begin_serving_reply(call, &ref, &loaded);
    model_write_plots(loaded.model, &call->reply);
    write_end(&call->reply);
    return true;
}

bool delete_model(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    ModelRef ref;
    Attribution by;
    EraseRequest request;
    TRY(bind_query_with_reason(call, &erase_params, &request, &by, err));
    TRY(model_ref_parse(call->captures[0], &ref, err));
    call->status = STATUS_NO_CONTENT;
    if (ref.version != 0 && request.erase)
        return fail(err, ERR_INVALID, "erase",
                    "deleting a version leaves the log as it is; erase the version's rows with "
                    "DELETE /v1/datasets/%s@log/rows and a where",
                    ref.name);
    if (ref.version != 0)
        return models_delete_version(call->app, ref.name, ref.version, by, err);
    if (!strchr(call->captures[0], '@'))
        return models_delete(call->app, ref.name, request.erase, by, err);
    return fail(err, ERR_INVALID, NULL,
                "a version is deleted by its number; to remove the alias, "
                "DELETE /v1/models/%s/aliases/%s",
                ref.name, ref.alias);
}

bool list_versions(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    return models_write_versions(call->app, call->captures[0], call->patterns, page, &call->reply,
                                 err);
}

bool get_history(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    return models_write_history(call->app, call->captures[0], page, &call->reply, err);
}

bool put_tags(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_autoptr(cJSON) body = NULL;
    ModelRef ref;
    Attribution by;
    const char *tags;
    TRY(bind_reason(call, &by, err) && path_model_ref(call, &ref, err));
    if (text_trim(call->body).length == 0)
        return fail(err, ERR_MALFORMED, NULL,
                    "the body is empty; send {\"commit\": \"9f2c\"}, or {} for no tags");
    TRY(document_parse(call->body, &body, err));

    /* A tag's value is never a list or an object, so {"tags": {...}} can mean only one thing. */
    const cJSON *inner = cJSON_GetObjectItemCaseSensitive(body, "tags");
    bool is_wrapped = (cJSON_IsObject(inner) || cJSON_IsArray(inner)) && tree_count(body) == 1;
    TRY(parse_tags(is_wrapped ? inner : body, &call->arena, &tags, err));
    return models_set_tags(call->app, &ref, tags, by, &call->reply, err);
}

typedef struct {
    int64_t version;
    const char *reason;
} AliasRequest;

static const Param alias_rows[] = {
    PARAM_INT(AliasRequest, version, .min = 1, .help = "The version that the alias is to name."),
    PARAM_REASON(AliasRequest),
};
const ParamTable alias_params = PARAM_TABLE(AliasRequest, alias_rows);

bool put_alias(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    const char *name = call->captures[0], *alias = call->captures[1];
    const char *example = "{\"version\": 1}";
    cJSON *body;
    AliasRequest request;
    Attribution by;
    TRY(bind_reason(call, &by, err));
    TRY(parse_body(call, example, &body, err) && merge_members(body, call->query, err));
    TRY(params_bind(&alias_params, body, &call->arena, &request, err));
    TRY(attribute(call, request.reason, &by, err));
    if (request.version == PARAM_UNSET)
        return fail(err, ERR_INVALID, "version", "the body names no version; send %s", example);

    /* The reply comes first, so that nothing can fail once the alias has moved. */
    write_object(&call->reply, NULL);
    write_string(&call->reply, "name", name);
    write_string(&call->reply, "alias", alias);
    write_count(&call->reply, "version", (uint64_t)request.version);
    write_end(&call->reply);
    TRY(writer_finish(&call->reply, err));
    return models_set_alias(call->app, name, alias, request.version, by, err);
}

bool delete_alias(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Attribution by;
    TRY(bind_reason(call, &by, err));
    TRY(models_delete_alias(call->app, call->captures[0], call->captures[1], by, err));
    call->status = STATUS_NO_CONTENT;
    return true;
}

/* The routes that list, describe and delete models, and that set their aliases. */
#include "fitd/model/drift.h"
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
        return loaded_model_write(&loaded, ref.name, call->patterns, &call->reply, NULL, err);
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

bool get_drift(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(bind_no_params(call, err) && load_model(call, &ref, &loaded, err));
    begin_serving_reply(call, &ref, &loaded);
    TRY(model_write_drift(loaded.model, &call->reply, err));
    write_end(&call->reply);
    return true;
}

bool delete_model(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    ModelRef ref;
    TRY(bind_no_params(call, err));
    TRY(model_ref_parse(call->captures[0], &ref, err));
    call->status = STATUS_NO_CONTENT;
    if (ref.version != 0)
        return models_delete_version(call->app, ref.name, ref.version, err);
    if (!strchr(call->captures[0], '@'))
        return models_delete(call->app, ref.name, err);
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

typedef struct {
    int64_t version;
} AliasRequest;

static const Param alias_rows[] = {
    PARAM_INT(AliasRequest, version, .min = 1, .help = "The version that the alias is to name."),
};
const ParamTable alias_params = PARAM_TABLE(AliasRequest, alias_rows);

bool put_alias(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    const char *name = call->captures[0], *alias = call->captures[1];
    const char *example = "{\"version\": 1}";
    cJSON *body;
    AliasRequest request;
    TRY(bind_no_params(call, err));
    TRY(parse_body(call, example, &body, err));
    TRY(params_bind(&alias_params, body, &call->arena, &request, err));
    if (request.version == PARAM_UNSET)
        return fail(err, ERR_INVALID, "version", "the body names no version; send %s", example);

    /* The reply comes first, so that nothing can fail once the alias has moved. */
    write_object(&call->reply, NULL);
    write_string(&call->reply, "name", name);
    write_string(&call->reply, "alias", alias);
    write_count(&call->reply, "version", (uint64_t)request.version);
    write_end(&call->reply);
    TRY(writer_finish(&call->reply, err));
    return models_set_alias(call->app, name, alias, request.version, err);
}

bool delete_alias(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    TRY(bind_no_params(call, err));
    TRY(models_delete_alias(call->app, call->captures[0], call->captures[1], err));
    call->status = STATUS_NO_CONTENT;
    return true;
}

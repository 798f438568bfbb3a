#include "request.h"

bool bind_query(HttpCall *call, const ParamTable *table, void *values, Error *err)
{
    return params_bind(table, call->query, &call->arena, values, err);
}

static const Param page_rows[] = {PARAM_PAGE(Page)};
const ParamTable page_params = PARAM_TABLE(Page, page_rows);

bool bind_no_params(HttpCall *call, Error *err)
{
    const cJSON *option = call->query ? call->query->child : NULL;
    return !option || fail(err, ERR_UNKNOWN_PARAMETER, option->string,
                           "unknown parameter \"%.*s\"; this call takes none in its query",
                           TEXT_EXCERPT(text_of(option->string)));
}

bool make_upload(HttpCall *call, const ParamTree *options, Upload *out, Error *err)
{
    Upload upload = {.body = call->body, .content_type = http_header(call, "Content-Type")};
    if (call->body_is_mapped)
        upload.mapping = call->body;
    if (options && options->child) {
        ReadOptions *bound = arena_alloc(&call->arena, 1, read_params.size, err);
        TRY(bound && params_bind(&read_params, options, &call->arena, bound, err));
        upload.options = bound;
    }
    *out = upload;
    return true;
}

bool bind_upload(HttpCall *call, const ParamTable *params, void *values, Upload *out, Error *err)
{
    if (!params)
        return make_upload(call, call->query, out, err);
    const ParamTable *tables[] = {params, &read_params};
    ParamTree *parts[G_N_ELEMENTS(tables)];
    TRY(params_split(tables, G_N_ELEMENTS(tables), call->query, &call->arena, parts, err));
    TRY(params_bind(params, parts[0], &call->arena, values, err));
    return make_upload(call, parts[1], out, err);
}

bool refuse_read_options(const HttpCall *call, Error *err)
{
    const cJSON *option;
    cJSON_ArrayForEach (option, call->query)
        if (params_find(&read_params, option->string))
            return fail(err, ERR_INVALID, option->string,
                        "%s says how to read a body, and a stored data set has been read already; "
                        "give it when you upload the data set",
                        option->string);
    return true;
}

bool parse_body(HttpCall *call, const char *example, cJSON **out, Error *err)
{
    cJSON *body;
    if (text_trim(call->body).length == 0)
        return fail(err, ERR_MALFORMED, NULL, "the body is empty; send %s", example);
    TRY(document_parse(call->body, &body, err));
    arena_adopt(&call->arena, body, (GDestroyNotify)cJSON_Delete);
    if (!cJSON_IsObject(body))
        return fail(err, ERR_INVALID, NULL, "the body is not a JSON object; send %s", example);
    *out = body;
    return true;
}

bool merge_members(cJSON *into, const cJSON *from, Error *err)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, from) {
        if (cJSON_GetObjectItemCaseSensitive(into, member->string))
            return fail(err, ERR_INVALID, member->string, "\"%.*s\" is given twice; give it once",
                        TEXT_EXCERPT(text_of(member->string)));
        cJSON_AddItemToObject(into, member->string, cJSON_Duplicate(member, true));
    }
    return true;
}

bool load_model(const HttpCall *call, ModelRef *ref, LoadedModel *out, Error *err)
{
    return path_model_ref(call, ref, err) && models_load(call->app, ref, out, err);
}

void begin_serving_reply(HttpCall *call, const ModelRef *ref, const LoadedModel *loaded)
{
    write_object(&call->reply, NULL);
    write_string(&call->reply, "model", ref->name);
    write_count(&call->reply, "version", (uint64_t)loaded->version);
}

void add_count_header(HttpCall *call, const char *name, uint64_t count)
{
    g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    http_add_header(call, name, digits);
}

void write_brief_warning(Writer *out, const char *code, const char *message)
{
    write_object(out, NULL);
    write_string(out, "code", code);
    write_string(out, "message", message);
    write_end(out);
}

bool path_model_ref(const HttpCall *call, ModelRef *out, Error *err)
{
    const char *name = call->captures[0], *version = call->captures[1];
    if (!version)
        return model_ref_parse(name, out, err);
    TRY(name_check(name, "model", err));
    g_autofree char *ref = g_strconcat(name, "@", version, NULL);
    return model_ref_parse(ref, out, err);
}

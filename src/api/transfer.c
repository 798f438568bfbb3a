/* The routes that export a version as a file, and import one. */
#include "annotations.h"
#include "handlers.h"
#include "request.h"

typedef enum { EXPORT_FITD, EXPORT_ONNX } ExportFormat;

/* Each is also the file's extension. */
static const char *const export_formats[] = {"fitd", "onnx", NULL};

typedef struct {
    ExportFormat format;
} ExportOptions;

static const Param export_rows[] = {
    PARAM_CHOICE(ExportOptions, format, .initial = "fitd", .words = export_formats,
                 .help = "fitd is for import on another server, and onnx for any ONNX runtime."),
};
const ParamTable export_params = PARAM_TABLE(ExportOptions, export_rows);

bool get_export(HttpCall *call, Error *err)
{
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    ExportOptions options;
    TRY(bind_query(call, &export_params, &options, err) && load_model(call, &ref, &loaded, err));
    const char *dataset = model_dataset(loaded.model);
    if (dataset && !patterns_allow_dataset(call->patterns, dataset))
        return fail(err, ERR_FORBIDDEN, NULL,
                    "the file would hold the name and some rows of a data set that your token does "
                    "not cover; export it with a token that covers the version's data set too");
    TRY(options.format == EXPORT_ONNX ? model_write_onnx(loaded.model, &call->reply.buffer, err)
                                      : transfer_export(&loaded, &call->reply.buffer, err));

    g_autofree char *disposition =
        g_strdup_printf("attachment; filename=\"%s-%" G_GINT64_FORMAT ".%s\"", ref.name,
                        loaded.version, export_formats[options.format]);
    http_add_header(call, "Content-Disposition", disposition);
    call->media_type = "application/octet-stream";
    return true;
}

typedef struct {
    PromotionMode promote;
    const char *tags;
} VersionOptions;

static const Param import_rows[] = {
    PARAM_CHOICE(VersionOptions, promote, .initial = "auto",
                 .words = PARAM_WORDS("false", "true", "auto"),
                 .help = "Whether the new version goes live, as in training."),
    PARAM_TAGS(VersionOptions),
};
const ParamTable import_params = PARAM_TABLE(VersionOptions, import_rows);

bool post_import(HttpCall *call, Error *err)
{
    const char *name = call->captures[0];
    g_auto(IdempotencyClaim) claim = {0};
    VersionOptions options;
    int64_t version;
    ImportOptions reading;
    ParamTree *parts[2];
    TRY(params_split(call->route->params, G_N_ELEMENTS(parts), call->query, &call->arena, parts,
                     err));
    TRY(params_bind(&import_params, parts[0], &call->arena, &options, err) &&
        params_bind(&model_import_params, parts[1], &call->arena, &reading, err));
    Import import = {name,
                     call->body,
                     options.promote,
                     .caller = call->caller,
                     .claim = &claim,
                     .options = &reading};
    TRY(parse_tags(cJSON_GetObjectItemCaseSensitive(call->query, "tags"), &call->arena,
                   &import.tags, err));
    TRY(claim_idempotency_key(call, &claim, err));
    TRY(transfer_import(call->app, &import, &version, &call->reply, err));

    g_autofree char *location = g_strdup_printf("/v1/models/%s@%" G_GINT64_FORMAT, name, version);
    http_add_header(call, "Location", location);
    call->status = STATUS_CREATED;
    return true;
}

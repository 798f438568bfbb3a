/* The routes that export a version as a file, import one, and copy one. */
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
    double threshold; /* of a copy */
    PromotionMode promote;
    const char *tags;
} VersionOptions;

#define NEW_VERSION_OPTIONS                                                                        \
    PARAM_CHOICE(VersionOptions, promote, .initial = "auto",                                       \
                 .words = PARAM_WORDS("false", "true", "auto"),                                    \
                 .help = "Whether the new version goes live, as in training."),                    \
        PARAM_TAGS(VersionOptions)

static const Param import_rows[] = {NEW_VERSION_OPTIONS};
static const Param copy_rows[] = {
    PARAM_REAL(VersionOptions, threshold, .min = -INFINITY,
               .help = "The copy's threshold: one of the `thresholds` in the version's plots."),
    NEW_VERSION_OPTIONS,
};
const ParamTable import_params = PARAM_TABLE(VersionOptions, import_rows);
const ParamTable copy_params = PARAM_TABLE(VersionOptions, copy_rows);

/* The import needs only its name, its file, how to read that, and any origin. */
static bool add_version(HttpCall *call, Import import, const VersionOptions *options, Error *err)
{
    g_auto(IdempotencyClaim) claim = {0};
    int64_t version;
    import.promote = options->promote;
    import.caller = call->caller;
    import.claim = &claim;
    TRY(parse_tags(cJSON_GetObjectItemCaseSensitive(call->query, "tags"), &call->arena,
                   &import.tags, err));
    TRY(claim_idempotency_key(call, &claim, err));
    TRY(transfer_import(call->app, &import, &version, &call->reply, err));

    g_autofree char *location =
        g_strdup_printf("/v1/models/%s@%" G_GINT64_FORMAT, import.name, version);
    http_add_header(call, "Location", location);
    call->status = STATUS_CREATED;
    return true;
}

bool post_import(HttpCall *call, Error *err)
{
    VersionOptions options;
    ImportOptions reading;
    ParamTree *parts[2];
    TRY(params_split(call->route->params, G_N_ELEMENTS(parts), call->query, &call->arena, parts,
                     err));
    TRY(params_bind(&import_params, parts[0], &call->arena, &options, err) &&
        params_bind(&model_import_params, parts[1], &call->arena, &reading, err));
    Import import = {call->captures[0], call->body, .options = &reading};
    return add_version(call, import, &options, err);
}

bool post_copy(HttpCall *call, Error *err)
{
    g_auto(LoadedModel) loaded = {0};
    g_auto(Buffer) file = {0};
    ModelRef ref;
    VersionOptions options;
    TRY(bind_query(call, &copy_params, &options, err) && load_model(call, &ref, &loaded, err));
    if (isnan(options.threshold))
        return fail(err, ERR_INVALID, "threshold",
                    "give the copy's threshold, as in ?threshold=0.3");
    TRY(model_save_with_threshold(loaded.model, options.threshold, buffer_sink(&file), err));
    g_autofree char *origin = g_strdup_printf("version %" G_GINT64_FORMAT " with the threshold %g",
                                              loaded.version, options.threshold);
    const ImportOptions reading = {IMPORT_FITD, .rounds = PARAM_UNSET};
    Import import = {ref.name, buffer_text(&file), .options = &reading, .origin = origin};
    return add_version(call, import, &options, err);
}

/* The Open Inference Protocol (KServe v2), with Triton's extension for binary tensors. */
#include "handlers.h"
#include "inference_outputs.h"
#include "serving.h"

/* The protocol's versions are strings. */
static void write_version(Writer *out, const char *key, int64_t version)
{
    char digits[NUMBER_TEXT_SIZE];
    write_text(out, key, (Text){digits, number_format((double)version, digits)});
}

typedef struct {
    InferRequest request;
    OutputTensors outputs;
} InferState;

static bool read_tensors(HttpCall *call, ServingCall *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    InferState *inference;
    const Dictionary *const *known;
    TRY(ARENA_NEW(&call->arena, inference, 1, err));
    serving->state = inference;
    TRY(infer_request_parse(call->body, http_header(call, JSON_LENGTH_HEADER), &call->arena,
                            &inference->request, err));
    TRY(choose_outputs(model, &inference->request, &inference->outputs, err));
    TRY(model_known_levels(model, &call->arena, &known, err));
    TRY(table_read_tensors(&serving->upload, &inference->request, model_schema(model), known,
                           &serving->table, err));
    const Schema *keys = log_recorder_extra_keys(&serving->log);
    if (keys) /* if this fails, the rows are logged without them */
        table_read_optional_tensors(&serving->upload, &inference->request, model_schema(model),
                                    keys, &serving->log.extra_keys, &(Error){0});
    return true;
}

static void write_warnings_parameter(Writer *out, const Warnings *warnings)
{
    g_auto(Writer) json = {0};
    write_array(&json, NULL);
    for (size_t i = 0; i < warnings->count; i++)
        write_brief_warning(&json, warnings->items[i].code, warnings->items[i].message);
    write_end(&json);
    write_object(out, "parameters");
    write_as_parameter(out, "warnings", &json);
    write_end(out);
}

static bool answer_in_tensors(HttpCall *call, ServingCall *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    const InferState *inference = serving->state;
    Results *results;
    TRY(serving_open_results(serving, &results, err));
    const Prediction *prediction = results_prediction(results);

    Writer *out = &call->reply;
    write_object(out, NULL);
    write_string(out, "model_name", serving->ref.name);
    write_version(out, "model_version", serving->loaded.version);
    if (inference->request.id)
        write_string(out, "id", inference->request.id);
    if (serving->warnings.count > 0)
        write_warnings_parameter(out, &serving->warnings);
    write_outputs(model, prediction, &inference->outputs, out);
    write_end(out);
    if (!inference->outputs.has_binary)
        return true;

    size_t json_length = out->buffer.length;
    TRY(writer_finish(out, err));
    TRY(append_binary_outputs(model, prediction, &inference->outputs, &out->buffer, err));
    add_count_header(call, JSON_LENGTH_HEADER, json_length);
    call->media_type = "application/octet-stream";
    return true;
}

bool post_infer(HttpCall *call, Error *err)
{
    g_auto(ServingCall) serving = {.steps = {read_tensors, answer_in_tensors}};
    TRY(path_model_ref(call, &serving.ref, err) &&
        serving_bind(call, &infer_params, &serving, err));
    return serve(call, &serving, err);
}

bool get_server_metadata(HttpCall *call, Error *err)
{
    Writer *out = &call->reply;
    TRY(bind_no_params(call, err));
    write_object(out, NULL);
    write_string(out, "name", "fitd");
    write_string(out, "version", FITD_VERSION);
    write_array(out, "extensions");
    write_string(out, NULL, "binary_tensor_data");
    write_end(out);
    write_end(out);
    return true;
}

bool get_server_live(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    write_object(&call->reply, NULL);
    write_bool(&call->reply, "live", true);
    write_end(&call->reply);
    return true;
}

bool get_server_ready(HttpCall *call, Error *err)
{
    TRY(require_ready(call, err));
    write_object(&call->reply, NULL);
    write_bool(&call->reply, "live", true);
    write_bool(&call->reply, "ready", true);
    write_end(&call->reply);
    return true;
}

static bool load_servable(HttpCall *call, ModelRef *ref, LoadedModel *loaded, Error *err)
{
    return bind_no_params(call, err) && load_model(call, ref, loaded, err) &&
           require_outputs(loaded->model, err);
}

bool get_model_ready(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(load_servable(call, &ref, &loaded, err));
    write_object(&call->reply, NULL);
    write_string(&call->reply, "name", ref.name);
    write_bool(&call->reply, "ready", true);
    write_end(&call->reply);
    return true;
}

static void describe_inputs(const Schema *schema, Writer *out)
{
    Names names = schema_names(schema);
    write_array(out, "inputs");
    for (size_t c = 0; c < names.count; c++) {
        TensorType type = schema_type(schema, c) == COLUMN_NUMBER ? TENSOR_FP64 : TENSOR_BYTES;
        write_object(out, NULL);
        write_string(out, "name", names.items[c]);
        write_string(out, "datatype", tensor_type_names[type]);
        write_numbers(out, "shape", (const double[]){-1, 1}, 2);
        write_end(out);
    }
    write_end(out);
}

bool get_model_metadata(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    VersionList versions;
    TRY(load_servable(call, &ref, &loaded, err));
    TRY(models_list(call->app, ref.name, call->patterns, &call->arena, &versions, err));
    g_autofree char *platform = g_strconcat("fitd_", model_algorithm(loaded.model)->name, NULL);

    Writer *out = &call->reply;
    write_object(out, NULL);
    write_string(out, "name", ref.name);
    write_array(out, "versions");
    for (size_t i = 0; i < versions.count; i++)
        write_version(out, NULL, versions.items[i].version);
    write_end(out);
    write_string(out, "platform", platform);
    describe_inputs(model_schema(loaded.model), out);
    describe_outputs(loaded.model, out);
    write_end(out);
    return true;
}

typedef struct {
    bool ready;
} IndexOptions;

static const Param index_rows[] = {
    PARAM_BOOL(IndexOptions, ready, .initial = "false",
               .help = "Lists only the models that can infer."),
};
const ParamTable index_params = PARAM_TABLE(IndexOptions, index_rows);

static bool bind_index_options(HttpCall *call, IndexOptions *out, Error *err)
{
    cJSON *body = NULL;
    TRY(bind_no_params(call, err));
    if (text_trim(call->body).length > 0)
        TRY(parse_body(call, "{\"ready\":true}, or nothing", &body, err));
    return params_bind(&index_params, body, &call->arena, out, err);
}

bool post_repository_index(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    IndexOptions options;
    VersionList models;
    TRY(bind_index_options(call, &options, err));
    TRY(models_list(call->app, NULL, call->patterns, &call->arena, &models, err));

    Writer *out = &call->reply;
    write_array(out, NULL);
    for (const ListedVersion *model = models.items; model < models.items + models.count; model++) {
        bool ready = !g_str_equal(model->task, task_names[TASK_ASSOCIATION]);
        if (options.ready && !ready)
            continue;
        write_object(out, NULL);
        write_string(out, "name", model->name);
        write_version(out, "version", model->version);
        write_string(out, "state", ready ? "READY" : "UNAVAILABLE");
        write_string(out, "reason", ready ? "" : "association rules are served only under /v1");
        write_end(out);
    }
    write_end(out);
    return true;
}

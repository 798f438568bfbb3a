#include "model_private.h"

#include "fitd/base/excerpt.h"
#include "fitd/base/json.h"
#include "model/inspection/background.h"
#include "model/prediction_histogram.h"
#include "model/serving/feature_summary.h"

bool model_begin(Bundle *record, const Recipe *recipe, Model **out, Error *err)
{
    g_autoptr(Model) model = g_new0(Model, 1);
    model->references = 1;
    model->record = record;
    model->recipe = recipe_ref(recipe);
    TRY(classes_load(record, &model->arena, &model->classes, err));

    int task = model->recipe->keys.task;
    size_t n_classes = model->classes.names.count;
    TRY(bundle_require(task != PARAM_UNSET && !recipe_is_search(model->recipe), "recipe", err));
    TRY(bundle_require(task_properties[task].has_classes ? n_classes >= 2 : n_classes == 0,
                       "classes", err));
    *out = g_steal_pointer(&model);
    return true;
}

/* Reads JSON from the record. The text is copied into replies as it is, so it must be exactly one
 * object. */
static bool stored_object(const Bundle *record, const char *name, Text *out, Error *err)
{
    const char *text;
    TRY(bundle_text(record, name, &text, err));
    *out = text_of(text);
    return bundle_require(json_check_object(*out, err), name, err);
}

static bool make_projection_schema(Model *model, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t width = model->pipeline.estimator.outputs;
    Column *columns;
    TRY(ARENA_NEW(&arena, columns, width, err));
    for (size_t c = 0; c < width; c++) {
        columns[c] =
            (Column){.name = arena_printf(&arena, err, "pc%zu", c + 1), .type = COLUMN_NUMBER};
        TRY(columns[c].name);
    }
    return schema_of(&(Table){.width = width, .columns = columns}, &model->projections, err);
}

/* Whether true and false make sense as values of the target: the classes are 0 and 1, or the mean
 * lies between 0 and 1. */
static bool target_is_indicator(const Model *model)
{
    const Classes *classes = &model->classes;
    if (classes->names.count == 0)
        return model->prior[0] >= 0 && model->prior[0] <= 1;
    return classes->names.count == 2 && classes->numbers && classes->numbers[0] == 0 &&
           classes->numbers[1] == 1;
}

/* Loads the prior and the labelled schema. Rows that are read in that schema go to the encoder, so
 * its features must have the encoder's types. */
static bool load_target(Model *model, Error *err)
{
    size_t n_classes = model->classes.names.count;
    const Schema *features = model_schema(model);
    size_t width = schema_names(features).count;
    TRY(BUNDLE_GET(model->record, "prior", model->prior, MAX(n_classes, 1), err));
    TRY(schema_load(model->record, &model->labelled, err));
    bool valid = schema_names(model->labelled).count == width + 1;
    for (size_t c = 0; valid && c < width; c++)
        valid = schema_type(model->labelled, c) == schema_type(features, c);
    TRY(bundle_require(valid, "schema.types", err));
    for (size_t c = 0; c <= width; c++)
        if (c < width ? schema_is_indicator(features, c) : target_is_indicator(model))
            schema_mark_indicator(model->labelled, c);

    ColumnType target = schema_type(model->labelled, width);
    bool has_labels = n_classes > 0 && (target == COLUMN_CATEGORY || target == COLUMN_TEXT);
    return bundle_require(target == COLUMN_NUMBER || has_labels, "schema.types", err);
}

static bool load_histograms(Model *model, Error *err)
{
    const Schema *schema = model_schema(model);
    TRY(histograms_load(model->record, model->pipeline.encoder, &model->arena, &model->histograms,
                        err));
    if (model_is_imported(model))
        return true;
    const Layout *layout = encoder_layout(model->pipeline.encoder);
    for (size_t j = 0; j < layout->n_numbers; j++)
        if (model->histograms[layout->source_of[j]].counts[MISSING_BIN] > 0)
            encoder_allow_missing(model->pipeline.encoder, j);
    return prediction_histogram_load(model, err) &&
           drift_counter_new(model->histograms, schema_names(schema).count,
                             model->predictions.counts ? &model->predictions : NULL, &model->drift,
                             err);
}

static bool load_inspection(Model *model, Error *err)
{
    const Layout *layout = encoder_layout(model->pipeline.encoder);
    return importances_load(model->record, layout->sources.count, &model->importances, err) &&
           background_load(model->record, layout, &model->arena, &model->background,
                           &model->has_background, err);
}

bool model_load_decision(Model *model, Error *err)
{
    Pipeline *pipeline = &model->pipeline;
    pipeline->decision = decision_of(model->recipe, &model->classes);
    return calibration_load(model->record, &pipeline->estimator, &pipeline->decision.calibration,
                            err);
}

bool model_complete(Model *model, Error *err)
{
    TRY(stored_object(model->record, "summary", &model->summary, err));
    TRY(stored_object(model->record, "report", &model->report, err));
    if (bundle_count(model->record, "imported_from") > 0)
        TRY(bundle_text(model->record, "imported_from", &model->library, err));
    const char *request = bundle_count(model->record, "search") > 0 ? "search" : "recipe";
    TRY(stored_object(model->record, request, &model->request, err));
    if (bundle_count(model->record, "plots") > 0)
        TRY(stored_object(model->record, "plots", &model->plots, err));
    if (task_is_supervised(model_task(model)))
        TRY(load_target(model, err) && load_inspection(model, err) &&
            conformal_load(model->record, model->pipeline.encoder, model->classes.names.count,
                           &model->arena, &model->conformal, err));
    if (task_takes_rows(model_task(model)))
        TRY(load_histograms(model, err));
    return !model_algorithm(model)->inverse || make_projection_schema(model, err);
}

bool model_save(const Model *model, Sink sink, Error *err)
{
    return bundle_save(model->record, sink, err) &&
           encoder_save(model->pipeline.encoder, sink, err) &&
           bundle_save(model->pipeline.arrays, sink, err);
}

static bool load_recipe(const Bundle *record, Recipe **out, Error *err)
{
    const char *text;
    g_autoptr(cJSON) request = NULL;
    return bundle_text(record, "recipe", &text, err) &&
           document_parse(text_of(text), &request, err) && recipe_parse(request, out, err);
}

bool model_load(Source source, Model **out, Error *err)
{
    g_autoptr(Bundle) record = NULL;
    g_autoptr(Recipe) recipe = NULL;
    g_autoptr(Model) model = NULL;
    TRY(bundle_load(source, &record, err) && load_recipe(record, &recipe, err));
    TRY(model_begin(g_steal_pointer(&record), recipe, &model, err));

    Pipeline *pipeline = &model->pipeline;
    pipeline->algorithm = recipe->algorithm;
    TRY(encoder_load(source, recipe->algorithm->input, &pipeline->encoder, err));
    TRY(bundle_load(source, &pipeline->arrays, err));
    TRY(bundle_require(bundle_all_finite(pipeline->arrays), "estimator", err));

    ProblemShape shape = {recipe->keys.task, recipe->params, encoder_layout(pipeline->encoder),
                          model->classes.names};
    TRY(pipeline_prepare(pipeline, shape, err) && model_load_decision(model, err) &&
        model_complete(model, err));
    *out = g_steal_pointer(&model);
    return true;
}

Model *model_ref(Model *model)
{
    atomic_fetch_add_explicit(&model->references, 1, memory_order_relaxed);
    return model;
}

void model_unref(Model *model)
{
    if (!model || --model->references > 0)
        return;
    g_clear_pointer(&model->projections, schema_free);
    g_clear_pointer(&model->labelled, schema_free);
    drift_counter_unref(model->drift);
    pipeline_clear(&model->pipeline);
    arena_clear(&model->arena);
    recipe_unref(model->recipe);
    bundle_free(model->record);
    g_free(model);
}

const Algorithm *model_algorithm(const Model *model)
{
    return model->recipe->algorithm;
}

Task model_task(const Model *model)
{
    return (Task)model->recipe->keys.task;
}

const Estimator *model_estimator(const Model *model)
{
    return &model->pipeline.estimator;
}

const char *model_target(const Model *model)
{
    return task_is_supervised(model_task(model)) ? model->recipe->keys.target : NULL;
}

const char *model_dataset(const Model *model)
{
    return model->recipe->keys.dataset;
}

bool model_is_imported(const Model *model)
{
    return model->library != NULL;
}

bool model_check_trained(const Model *model, const char *what, Error *err)
{
    return !model->library || fail(err, ERR_INVALID, NULL,
                                   "%s needs the training rows, and this version was imported from "
                                   "%s without them; train a version in fitd",
                                   what, model->library);
}

const Schema *model_schema(const Model *model)
{
    return encoder_schema(model->pipeline.encoder);
}

const double *model_class_numbers(const Model *model)
{
    return model->classes.numbers;
}

bool model_has_boolean_classes(const Model *model)
{
    return model->classes.booleans;
}

void model_write_classes(const Model *model, Writer *out, const char *key)
{
    write_classes(out, key, &model->classes);
}

bool model_known_levels(const Model *model, Arena *arena, const Dictionary *const **out, Error *err)
{
    return encoder_known_levels(model->pipeline.encoder, arena, out, err);
}

const Schema *model_projection_schema(const Model *model)
{
    return model->projections;
}

size_t model_bytes(const Model *model)
{
    const Pipeline *pipeline = &model->pipeline;
    return bundle_bytes(model->record) + arena_bytes(&model->arena) +
           encoder_bytes(pipeline->encoder) + bundle_bytes(pipeline->arrays) +
           arena_bytes(&pipeline->estimator.arena) +
           (model->drift ? arena_bytes(&model->drift->arena) : 0);
}

void model_write_summary(const Model *model, Writer *out)
{
    write_raw_members(out, model->summary);
}

static bool write_details(const void *model, Writer *out, Error *err)
{
    const Estimator *estimator = model_estimator(model);
    if (task_properties[model_task(model)].transforms) /* centres and axes are bare lists */
        write_strings(out, "columns", estimator->shape.layout->names);
    return model_algorithm(model)->describe(estimator, out, err);
}

static bool write_brief_details(const Model *model, Writer *out, Error *err)
{
    g_autoptr(GPtrArray) truncated = g_ptr_array_new_with_free_func(g_free);
    TRY(excerpt_write_brief((JsonProducer){write_details, model}, out, "details", truncated, err));
    if (truncated->len == 0)
        return true;
    write_object(out, "paged_details");
    for (size_t i = 0; i < truncated->len; i++) {
        const char *member = truncated->pdata[i];
        g_autofree char *call = g_strconcat("GET /v1/models/REF/details?path=/", member, NULL);
        write_string(out, member, call);
    }
    write_end(out);
    return true;
}

bool model_write_details(const Model *model, const char *path, size_t offset, size_t limit,
                         Writer *out, Error *err)
{
    return excerpt_write_page((JsonProducer){write_details, model}, path, offset, limit, out, err);
}

/* What the model takes and gives. */
static bool write_interface(const Model *model, bool with_ranges, Writer *out, Error *err)
{
    model_write_calls(model, out, "calls");
    TRY(feature_summary_write(model, with_ranges, out, err));
    if (task_properties[model_task(model)].has_classes)
        write_classes(out, "classes", &model->classes);
    else
        write_null(out, "classes");
    if (model->classes.names.count == 2) {
        write_class(out, "positive", &model->classes, model->classes.positive);
        write_number(out, "threshold", model->recipe->threshold);
    }
    return true;
}

bool model_write_form(const Model *model, Writer *out, Error *err)
{
    write_string(out, "task", task_names[model_task(model)]);
    write_string(out, "target", model_target(model));
    return write_interface(model, false, out, err);
}

bool model_write_document(const Model *model, Writer *out, Error *err)
{
    const Recipe *recipe = model->recipe;
    const Estimator *estimator = model_estimator(model);

    model_write_summary(model, out);
    params_write(&recipe->algorithm->params, recipe->params, out, "params");
    write_string(out, "weight", recipe->keys.weight);
    write_bool(out, "scale", estimator->shape.layout->scaled);
    write_count(out, "seed", (uint64_t)recipe->keys.seed);
    write_raw(out, "request", model->request);
    TRY(write_interface(model, true, out, err));
    if (task_properties[model_task(model)].has_classes)
        write_bool(out, "calibrated", model->pipeline.decision.calibration.n_classes > 0);
    write_raw_members(out, model->report);
    return write_brief_details(model, out, err);
}

/* Rows in, predictions or projections out. */
#include "fitd/model/predict.h"
#include "fitd/service/datasets.h"
#include "handlers.h"
#include "request.h"

/* Up to about 200 microseconds of work is done on the connection's thread, half to read and half
 * to compute and print. More would delay that thread's other connections. */
enum {
    IN_PLACE_BYTES = 16 << 10,
    IN_PLACE_COST = 300000, /* in multiply-adds, as is Estimator.row_cost */
    PRINTING_COST = 150,    /* of one number */
};

typedef struct {
    const char *dataset;
    double threshold;
} ServingOptions;

static const Param serving_rows[] = {
    PARAM_STRING(ServingOptions, dataset, .help = "A stored data set to use in place of a body."),
    PARAM_REAL(ServingOptions, threshold, .min = -INFINITY,
               .help = "Predicts the second of two classes where its probability or score is at "
                       "least this."),
};
static const ParamTable predict_params = PARAM_TABLE(ServingOptions, serving_rows);
static const ParamTable transform_params = {serving_rows, 1, sizeof(ServingOptions)};

typedef struct {
    ModelUse use;
    ModelRef ref;
    LoadedModel loaded;
    ServingOptions options;
    Upload upload;
    Table *table;
    Warnings warnings;
} Serving;

static void serving_clear(Serving *serving)
{
    g_clear_pointer(&serving->table, table_unref);
    warnings_clear(&serving->warnings);
    loaded_model_clear(&serving->loaded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Serving, serving_clear)

static bool parse_request(HttpCall *call, Serving *serving, Error *err)
{
    TRY(model_ref_parse(call->captures[0], &serving->ref, err));
    if (call->query) {
        const ParamTable *own = serving->use == USE_PREDICT ? &predict_params : &transform_params;
        TRY(bind_upload(call, own, &serving->options, &serving->upload, err));
    } else {
        TRY(make_upload(call, NULL, &serving->upload, err));
    }
    if (!call->query || serving->use != USE_PREDICT)
        serving->options.threshold = NAN;
    return true;
}

static bool read_rows(HttpCall *call, Serving *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    TRY(model_allows(model, serving->use, err));
    const Schema *schema =
        serving->use == USE_INVERSE ? model_projection_schema(model) : model_schema(model);
    if (!serving->options.dataset)
        return table_read_as(&serving->upload, schema, (Names){0}, &serving->table,
                             &serving->warnings, err);

    if (text_trim(call->body).length > 0)
        return fail(err, ERR_INVALID, "dataset",
                    "the request both names a data set and sends a body; give only one");
    g_auto(Dataset) dataset = {0};
    TRY(refuse_read_options(call, err));
    TRY(datasets_open(call->app, serving->options.dataset, &dataset, err));
    return table_conform(dataset.table, schema, (Names){0}, &serving->table, err);
}

static bool write_results(Serving *serving, Writer *out, Error *err)
{
    const Model *model = serving->loaded.model;
    if (serving->use == USE_INVERSE)
        return model_write_inverse(model, serving->table, out, err);

    g_auto(Prediction) prediction = {0};
    TRY(model_predict(model, serving->table, &prediction, &serving->warnings, err));
    if (!isnan(serving->options.threshold))
        TRY(prediction_apply_threshold(model, &prediction, serving->options.threshold, err));
    if (serving->use == USE_PREDICT)
        prediction_write(model, &prediction, out);
    else
        prediction_write_projections(model, &prediction, out);
    return true;
}

static bool answer(HttpCall *call, Serving *serving, Error *err)
{
    begin_serving_reply(call, &serving->ref, &serving->loaded);
    TRY(write_results(serving, &call->reply, err));
    write_warnings(&call->reply, &serving->warnings);
    write_end(&call->reply);
    return true;
}

/* Does whatever is left of a call that was begun in place. */
static bool finish_on_worker(HttpCall *call, Error *err)
{
    USE_RESERVE;
    Serving *serving = call->state;
    if (!serving->loaded.model)
        TRY(models_load(call->app, &serving->ref, &serving->loaded, err));
    if (!serving->table)
        TRY(read_rows(call, serving, err));
    TRY(answer(call, serving, err));
    serving_clear(serving);
    return true;
}

static bool hand_to_worker(HttpCall *call, Serving *serving, Error *err)
{
    Serving *kept;
    TRY(ARENA_NEW(&call->arena, kept, 1, err));
    *kept = *serving;
    *serving = (Serving){0};
    arena_adopt(&call->arena, kept, (GDestroyNotify)serving_clear);
    call->state = kept;
    http_defer(call, finish_on_worker);
    return true;
}

static bool is_cheap(const Serving *serving)
{
    const Estimator *estimator = model_estimator(serving->loaded.model);
    size_t row_cost = estimator->row_cost + (estimator->outputs + 1) * PRINTING_COST;
    return size_times(serving->table->rows, row_cost) <= IN_PLACE_COST;
}

static bool serve(HttpCall *call, ModelUse use, Error *err)
{
    g_auto(Serving) serving = {.use = use};
    TRY(parse_request(call, &serving, err));
    if (use == USE_INVERSE || serving.options.dataset || call->body.length > IN_PLACE_BYTES ||
        !models_peek(call->app, &serving.ref, &serving.loaded))
        return hand_to_worker(call, &serving, err);
    TRY(read_rows(call, &serving, err));
    return is_cheap(&serving) ? answer(call, &serving, err) : hand_to_worker(call, &serving, err);
}

bool post_predict(HttpCall *call, Error *err)
{
    return serve(call, USE_PREDICT, err);
}

bool post_transform(HttpCall *call, Error *err)
{
    return serve(call, USE_TRANSFORM, err);
}

bool post_inverse_transform(HttpCall *call, Error *err)
{
    return serve(call, USE_INVERSE, err);
}

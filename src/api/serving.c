#include "serving.h"

#include "estimates.h"
#include "fitd/model/drift.h"
#include "fitd/model/evaluate.h"
#include "fitd/model/explain.h"

/* Up to about 200 microseconds of work is done on the connection's thread, half to read and half
 * to compute and print. More would delay that thread's other connections. */
enum {
    IN_PLACE_BYTES = 16 << 10,
    IN_PLACE_COST = 300000, /* in multiply-adds, as is Estimator.row_cost */
    PRINTING_COST = 150,    /* of one number */
};

static void drop_rows(Serving *serving)
{
    g_clear_pointer(&serving->table, table_unref);
    g_clear_pointer(&serving->kept, table_unref);
}

void serving_clear(Serving *serving)
{
    drop_rows(serving);
    warnings_clear(&serving->warnings);
    loaded_model_clear(&serving->loaded);
}

bool serving_bind(HttpCall *call, const ParamTable *own, Serving *serving, Error *err)
{
    serving->options = (ServingOptions){.coverage = NAN, .threshold = NAN};
    if (!call->query)
        return make_upload(call, NULL, &serving->upload, err);
    return bind_upload(call, own, &serving->options, &serving->upload, err);
}

static size_t answer_cost(const Serving *serving)
{
    const Model *model = serving->loaded.model;
    const Estimator *estimator = model_estimator(model);
    size_t rows = serving->table->rows;
    if (serving->use == USE_EXPLAIN)
        return model_explanation_cost(model, rows);
    size_t printed =
        serving->use == USE_INVERSE ? estimator->shape.layout->width : estimator->outputs + 1;
    return size_times(rows, estimator->row_cost + printed * PRINTING_COST);
}

static bool read_again(HttpCall *call, Serving *serving, Error *err)
{
    Warnings first = serving->warnings;
    serving->warnings = (Warnings){0};
    bool read = serving->steps.read(call, serving, err);
    warnings_clear(&serving->warnings);
    serving->warnings = first;
    return read;
}

/* The three steps on workers. Each learns what the next will cost, and so where it should run. */
static bool answer_on_worker(HttpCall *call, Error *err)
{
    USE_RESERVE;
    Serving *serving = call->state;
    if (!serving->table)
        TRY(read_again(call, serving, err));
    return serving->steps.answer(call, serving, err);
}

static bool read_on_worker(HttpCall *call, Error *err)
{
    USE_RESERVE;
    Serving *serving = call->state;
    if (!serving->loaded.model)
        TRY(models_load(call->app, &serving->ref, &serving->loaded, err));
    if (!serving->table)
        TRY(serving->steps.read(call, serving, err));
    bool queues = http_defer(call, seconds_to_compute(answer_cost(serving)), answer_on_worker);
    /* Any number of calls may be queued, and their rows must not use up the budget. */
    if (queues && budget_used() > budget_share() / 4)
        drop_rows(serving);
    return true;
}

static bool begin_on_worker(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    USE_RESERVE;
    const Serving *serving = call->state;
    http_defer(call,
               seconds_to_load_model(call->app, &serving->ref) +
                   seconds_to_read_dataset(call->app, serving->options.dataset),
               read_on_worker);
    return true;
}

static bool hand_to_worker(HttpCall *call, Serving *serving, Error *err)
{
    Serving *moved;
    TRY(ARENA_NEW(&call->arena, moved, 1, err));
    *moved = *serving;
    *serving = (Serving){0};
    arena_adopt(&call->arena, moved, (GDestroyNotify)serving_clear);
    call->state = moved;
    http_defer(call, 0, begin_on_worker);
    return true;
}

bool serve(HttpCall *call, Serving *serving, Error *err)
{
    if (serving->needs_worker || call->body.length > IN_PLACE_BYTES ||
        !models_peek(call->app, &serving->ref, &serving->loaded))
        return hand_to_worker(call, serving, err);
    TRY(serving->steps.read(call, serving, err));
    return answer_cost(serving) <= IN_PLACE_COST ? serving->steps.answer(call, serving, err)
                                                 : hand_to_worker(call, serving, err);
}

const Schema *serving_schema(const Serving *serving)
{
    const Model *model = serving->loaded.model;
    if (serving->use == USE_EVALUATE)
        return model_labelled_schema(model);
    return serving->use == USE_INVERSE ? model_projection_schema(model) : model_schema(model);
}

bool serving_predict(Serving *serving, Prediction *out, Error *err)
{
    const Model *model = serving->loaded.model;
    TRY(model_predict(model, serving->table, out, &serving->warnings, err));
    TRY(prediction_decide(model, out, decision_of(&serving->options), err));
    model_observe(model, serving->table);
    return true;
}

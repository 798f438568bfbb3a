#include "serving.h"

#include "estimates.h"
#include "fitd/model/evaluate.h"
#include "fitd/service/prediction_log.h"

/* Up to about 200 microseconds of work is done on the connection's thread, half to read and half
 * to compute and print. More would delay that thread's other connections. */
enum {
    MAX_INLINE_BYTES = 16 << 10,
    MAX_INLINE_COST = 300000, /* in multiply-adds, as is Estimator.row_cost */
    /* A row that costs this much is one of a kernel method, whose multiply-adds are vectorised. */
    MAX_INLINE_ROW_COST = 1000000,
};

static void drop_rows(ServingCall *serving)
{
    g_clear_pointer(&serving->table, table_unref);
    g_clear_pointer(&serving->kept, table_unref);
    g_clear_pointer(&serving->log.extra_keys, table_unref);
    row_faults_clear(&serving->faults);
}

void serving_clear(ServingCall *serving)
{
    arena_clear(&serving->arena);
    drop_rows(serving);
    log_recorder_clear(&serving->log);
    warnings_clear(&serving->warnings);
    loaded_model_clear(&serving->loaded);
}

bool serving_bind(HttpCall *call, const ParamTable *params, ServingCall *serving, Error *err)
{
    serving->options = (ServingOptions){.coverage = NAN, .threshold = NAN, .record = true};
    if (!call->query)
        return make_upload(call, NULL, &serving->upload, err);
    return bind_upload(call, params, &serving->options, &serving->upload, err);
}

static bool reads_own_log(const ServingCall *serving)
{
    const char *dataset = serving->options.dataset, *model = serving->ref.name;
    return dataset && g_str_has_prefix(dataset, model) &&
           g_str_equal(dataset + strlen(model), LOG_SUFFIX);
}

/* Whether the rows count as traffic, for drift and the log. Those of the log were counted once. */
static bool is_recorded(const ServingCall *serving)
{
    return (serving->model_call == CALL_PREDICT || serving->model_call == CALL_TRANSFORM) &&
           serving->options.record && !reads_own_log(serving);
}

static ResultsRequest request_of(const ServingCall *serving)
{
    const ServingOptions *options = &serving->options;
    return (ResultsRequest){.call = serving->model_call,
                            .as_csv = serving->as_csv,
                            .predict = {options->coverage, options->threshold},
                            .class_name = options->class,
                            .top = (size_t)MAX(options->top, 0),
                            .reasons = (size_t)MAX(options->reasons, 0),
                            .is_trial = !is_recorded(serving)};
}

static Batch batch_of(ServingCall *serving)
{
    return (Batch){serving->table, serving->kept, serving->can_skip ? &serving->faults : NULL};
}

static size_t answer_cost(ServingCall *serving)
{
    ResultsRequest request = request_of(serving);
    return results_cost(serving->loaded.model, &request, batch_of(serving));
}

static bool run_read_step(HttpCall *call, ServingCall *serving, Error *err)
{
    LoggedCall logged = {serving->loaded.model, serving->model_call,
                         !isnan(serving->options.coverage)};
    if (!serving->log.log && is_recorded(serving))
        log_recorder_open(call->app, serving->ref.name, serving->loaded.version, logged,
                          call->caller, call->request_id, &serving->log);
    return serving->steps.read(call, serving, err);
}

/* Reads rows that were dropped while the call was queued. Their warnings are already recorded. */
static bool read_again(HttpCall *call, ServingCall *serving, Error *err)
{
    Warnings first = serving->warnings;
    serving->warnings = (Warnings){0};
    bool read = run_read_step(call, serving, err);
    warnings_clear(&serving->warnings);
    serving->warnings = first;
    return read;
}

/* On workers a call has three steps, from the last function here to the first: begin, read and
 * answer. Each estimates the cost of the next, which chooses the tier that it runs in. */
static bool answer_on_worker(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    ServingCall *serving = call->state;
    if (!serving->table)
        TRY(read_again(call, serving, err));
    return serving->steps.answer(call, serving, err);
}

static bool read_on_worker(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    ServingCall *serving = call->state;
    if (!serving->loaded.model)
        TRY(models_load(call->app, &serving->ref, &serving->loaded, err));
    if (!serving->table)
        TRY(run_read_step(call, serving, err));
    bool changes_tier =
        http_defer(call, seconds_to_compute(answer_cost(serving)), answer_on_worker);
    /* Any number of calls may be queued, and their rows must not use up the budget. */
    if (changes_tier && budget_used() > budget_unreserved() / 4)
        drop_rows(serving);
    return true;
}

static bool begin_on_worker(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    RESERVE_SCOPE;
    const ServingCall *serving = call->state;
    http_defer(call,
               estimate_body(call) + seconds_to_load_model(call->app, &serving->ref) +
                   seconds_to_read_dataset(call->app, serving->options.dataset),
               read_on_worker);
    return true;
}

static bool hand_to_worker(HttpCall *call, ServingCall *serving, Error *err)
{
    ServingCall *moved;
    TRY(ARENA_NEW(&call->arena, moved, 1, err));
    *moved = *serving;
    *serving = (ServingCall){0};
    arena_adopt(&call->arena, moved, (GDestroyNotify)serving_clear);
    call->state = moved;
    http_defer(call, 0, begin_on_worker);
    return true;
}

bool serve(HttpCall *call, ServingCall *serving, Error *err)
{
    if (serving->needs_worker || call->body.length > MAX_INLINE_BYTES || is_workbook(call->body) ||
        !models_peek(call->app, &serving->ref, &serving->loaded))
        return hand_to_worker(call, serving, err);
    TRY(run_read_step(call, serving, err));
    size_t most = serving->table->rows == 1 ? MAX_INLINE_ROW_COST : MAX_INLINE_COST;
    return answer_cost(serving) <= most ? serving->steps.answer(call, serving, err)
                                        : hand_to_worker(call, serving, err);
}

const Schema *serving_schema(const ServingCall *serving)
{
    const Model *model = serving->loaded.model;
    if (serving->model_call == CALL_EVALUATE)
        return model_labelled_schema(model);
    return serving->model_call == CALL_INVERSE ? model_projection_schema(model)
                                               : model_schema(model);
}

bool serving_open_results(ServingCall *serving, Results **out, Error *err)
{
    ResultsRequest request = request_of(serving);
    request.observer =
        log_recorder_begin(&serving->log, serving->table, &serving->faults, &serving->warnings);
    TRY(results_open(serving->loaded.model, &request, batch_of(serving), &serving->arena, out,
                     &serving->warnings, err));
    log_recorder_submit(&serving->log);
    return true;
}

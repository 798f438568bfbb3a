/* /evaluate. The options and the body mean different things for a model of baskets, so the model
 * is found first. Any other model takes the path of all calls with rows. */
#include "estimates.h"
#include "fitd/model/basket_evaluation.h"
#include "fitd/table/where.h"
#include "handlers.h"
#include "serving.h"

/* For the estimate, which comes before the baskets are read. */
enum { TYPICAL_ITEM_BYTES = 6, TYPICAL_CART_SIZE = 6 };

typedef struct {
    ModelRef ref;
    LoadedModel loaded;
    const char *dataset;
    const ParamTree *where;
    BasketEvaluation options;
    Upload upload;
} EvaluationCall;

static const Param source_rows[] = {PARAM_STRING(EvaluationCall, dataset, .help = "A data set."),
                                    PARAM_WHERE(EvaluationCall)};
static const ParamTable source_params = PARAM_TABLE(EvaluationCall, source_rows);

static bool bind_options(HttpCall *call, EvaluationCall *evaluation, Error *err)
{
    const ParamTable *tables[] = {&source_params, &basket_evaluation_params, &read_params};
    ParamTree *parts[G_N_ELEMENTS(tables)];
    TRY(params_split(tables, G_N_ELEMENTS(tables), call->query, &call->arena, parts, err));
    TRY(params_bind(tables[0], parts[0], &call->arena, evaluation, err));
    TRY(params_bind(tables[1], parts[1], &call->arena, &evaluation->options, err));
    return make_upload(call, parts[2], &evaluation->upload, err);
}

static bool get_rows(HttpCall *call, const EvaluationCall *evaluation, Dataset *rows,
                     Warnings *warnings, Error *err)
{
    TRY(open_named_rows(call, evaluation->dataset, evaluation->where, rows, err));
    return evaluation->dataset ||
           model_read_baskets(evaluation->loaded.model, &evaluation->options, &evaluation->upload,
                              &rows->table, warnings, err);
}

static bool answer_hit_rate(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    const EvaluationCall *evaluation = call->state;
    const Model *model = evaluation->loaded.model;
    g_auto(Dataset) rows = {0};
    g_auto(Warnings) warnings = {0};
    if (call->prefers_csv)
        warn(&warnings, "no_csv", "metrics are not a table, so the reply is JSON and not CSV");
    TRY(get_rows(call, evaluation, &rows, &warnings, err));
    begin_serving_reply(call, &evaluation->ref, &evaluation->loaded);
    TRY(model_write_hit_rate(model, &evaluation->options, rows.table, &call->reply, &warnings,
                             err));
    write_warnings(&call->reply, &warnings);
    write_end(&call->reply);
    return true;
}

static double seconds_to_evaluate(const HttpCall *call, const EvaluationCall *evaluation)
{
    /* A cell of a data set may be a whole basket. */
    size_t items =
        evaluation->dataset
            ? saturating_mul(dataset_cells(call->app, evaluation->dataset), TYPICAL_CART_SIZE)
            : call->body.length / TYPICAL_ITEM_BYTES;
    size_t each =
        recommendation_cost(model_estimator(evaluation->loaded.model), TYPICAL_CART_SIZE, 0);
    return seconds_to_read_dataset(call->app, evaluation->dataset) +
           seconds_to_compute(MIN(saturating_mul(items, each), MAX_HIT_RATE_COST));
}

static bool load_on_worker(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(load_model(call, &ref, &loaded, err));
    if (!model_takes_baskets(loaded.model))
        return post_model_rows(call, err);

    EvaluationCall *evaluation;
    TRY(ARENA_NEW(&call->arena, evaluation, 1, err));
    *evaluation = (EvaluationCall){.ref = ref, .loaded = loaded};
    loaded = (LoadedModel){0};
    arena_adopt(&call->arena, &evaluation->loaded, (GDestroyNotify)loaded_model_clear);
    TRY(bind_options(call, evaluation, err));
    call->state = evaluation;
    http_defer(call, seconds_to_evaluate(call, evaluation), answer_hit_rate);
    return true;
}

static bool begin_on_worker(HttpCall *call, Error *err G_GNUC_UNUSED)
{
    RESERVE_SCOPE;
    http_defer(call, estimate_model(call), load_on_worker);
    return true;
}

bool post_evaluate(HttpCall *call, Error *err)
{
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    enum { TABLES = 3 }; /* as the route lists them */
    ParamTree *parts[TABLES];
    TRY(path_model_ref(call, &ref, err));
    /* An option that no kind of model takes is refused before any model is loaded. */
    TRY(params_split(call->route->params, TABLES, call->query, &call->arena, parts, err));
    if (models_peek(call->app, &ref, &loaded) && !model_takes_baskets(loaded.model))
        return post_model_rows(call, err);
    http_defer(call, 0, begin_on_worker);
    return true;
}

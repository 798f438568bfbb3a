/* Chooses the rows of a reply, and computes their results. */
#include "fitd/base/cancellation.h"
#include "fitd/model/drift.h"
#include "model/model_private.h"
#include "results_private.h"

enum { BLOCK_VALUES = 1 << 14 };
enum { PRINTING_COST = 150 /* of one number, in multiply-adds */ };

static bool needs_explanations(const ResultsRequest *request)
{
    return request->call == CALL_EXPLAIN || request->reasons > 0;
}

static bool check_request(const Model *model, const ResultsRequest *request, Error *err)
{
    if (request->reasons > 0 && !model_supports(model, CALL_EXPLAIN))
        return fail(err, ERR_INVALID, "reasons",
                    "a model of %s cannot explain its predictions; leave out reasons",
                    model_algorithm(model)->name);
    if (request->top > 0 && model_estimator(model)->value_kind == VALUES_DISTANCES)
        return fail(err, ERR_INVALID, "top",
                    "a model of %s gives no score to rank the rows by; leave out top",
                    model_algorithm(model)->name);
    if (request->class_name && request->top == 0 && !needs_explanations(request))
        return fail(
            err, ERR_INVALID, "class",
            "class says what to rank by or to explain; add top or reasons, or leave it out");
    return true;
}

static size_t bounded_block_rows(const Model *model)
{
    return PREDICT_BLOCK_ROWS *
           chunks_of(BLOCK_VALUES, PREDICT_BLOCK_ROWS * model_estimator(model)->outputs);
}

/* JSON has a list for each output, and so goes over the rows several times. It keeps them all. */
static size_t block_rows(const Results *results)
{
    return results->request.as_csv ? bounded_block_rows(results->model) : MAX(results->x.rows, 1);
}

static bool predict_rows(Results *results, Rows rows, Error *err)
{
    results->predicted = (Rows){0};
    TRY(model_predict_rows(results->model, &results->x, rows, &results->prediction, err));
    results->predicted = rows;
    return true;
}

static bool apply_options(Results *results, Error *err)
{
    return prediction_apply_options(results->model, &results->prediction, results->request.predict,
                                    err);
}

static void show_to_observer(const Results *results)
{
    RowObserver observer = results->request.observer;
    ServedRows served = {results->table, results->predicted, &results->prediction,
                         results->positions, results->faults};
    if (observer.observe)
        observer.observe(observer.context, &served);
}

bool results_predict_from(Results *results, size_t row, Error *err)
{
    Rows rows = {row, MIN(block_rows(results), results->x.rows - row)};
    bool is_ready =
        rows.count > 0 && results->predicted.first == row && results->predicted.count == rows.count;
    if (!is_ready && !predict_rows(results, rows, err))
        return row_faults_advise(results->faults, err);
    TRY(apply_options(results, err));
    if (results->request.top == 0)
        show_to_observer(results);
    return true;
}

bool results_explain_from(Results *results, size_t row, Error *err)
{
    ExplanationBlock *block = results->explained;
    TRY(explanation_block_fill(block, &results->x, row, err));
    for (; holds_row(block->rows, row); row++) {
        if (!explanation_overflows(block, row))
            continue;
        error_set(err, ERR_INVALID, NULL, 0, NULL,
                  "the contributions for row %zu overflow the range of numbers; correct its "
                  "extreme values, or rescale their columns",
                  position_of(results, row) + 1);
        TRY(row_faults_add(results->faults, position_of(results, row), err));
    }
    return true;
}

/* A pass over every row before any is written, to find those that overflow and the top ones. */
typedef struct {
    Results *results;
    uint32_t label;
    Ranking ranking;
} Screening;

static bool screen_row(Screening *screening, size_t row, Error *err)
{
    const Results *results = screening->results;
    const Outputs *outputs = &results->prediction.outputs;
    size_t count = model_estimator(results->model)->outputs, at = row - results->predicted.first;
    const double *values = outputs->values + at * count;
    for (size_t i = 0; i < count && skips_bad_rows(results->faults); i++) {
        if (!isfinite(values[i])) {
            error_set(
                err, ERR_INVALID, NULL, 0, NULL,
                "the result overflows the range of numbers; correct the row's extreme values");
            return row_faults_add(results->faults, position_of(results, row), err);
        }
    }
    if (results->request.top == 0)
        return true;
    uint32_t label = screening->label == NO_CODE ? outputs->labels[at] : screening->label;
    bool has_classes = results->model->classes.names.count > 0;
    ranking_add(&screening->ranking, has_classes ? class_output(values, count, label) : values[0],
                row);
    return true;
}

/* An estimator refuses a whole block for one row, so a refused block is halved to find that row. */
static bool screen_rows(Screening *screening, Rows rows, Error *err)
{
    Results *results = screening->results;
    TRY(cancellation_check(err));
    if (predict_rows(results, rows, err)) {
        for (size_t i = 0; i < rows.count; i++)
            TRY(screen_row(screening, rows.first + i, err));
        if (results->request.top > 0 && results->request.observer.observe) {
            TRY(apply_options(results, err));
            show_to_observer(results);
        }
        return true;
    }
    if (rows.count == 1 || !skips_bad_rows(results->faults) || !blames_input(err))
        return row_faults_add(results->faults, position_of(results, rows.first), err);
    size_t half = rows.count / 2;
    return screen_rows(screening, (Rows){rows.first, half}, err) &&
           screen_rows(screening, (Rows){rows.first + half, rows.count - half}, err);
}

static bool take_rows(const Table *table, const uint32_t *rows, size_t count, Arena *arena,
                      const Table **out, Error *err)
{
    Table *taken;
    TRY(table_take(table, rows, count, &taken, err));
    arena_adopt(arena, taken, (GDestroyNotify)table_unref);
    *out = taken;
    return true;
}

/* Leaves only these rows, in this order. */
static bool narrow_to(Results *results, const uint32_t *rows, size_t count, Error *err)
{
    Arena *arena = results->arena;
    results->positions =
        results->positions ? arena_gather(arena, results->positions, sizeof *rows, rows, count, err)
                           : rows;
    results->predicted = (Rows){0};
    return results->positions &&
           take_rows(results->table, rows, count, arena, &results->table, err) &&
           encoder_apply(results->model->pipeline.encoder, results->table, arena, &results->x, NULL,
                         err);
}

static bool list_good_rows(const Results *results, uint32_t **out, size_t *count, Error *err)
{
    TRY(ARENA_NEW(results->arena, *out, results->table->rows, err));
    *count = 0;
    for (size_t row = 0; row < results->table->rows; row++)
        if (!row_faults_cause(results->faults, position_of(results, row)))
            (*out)[(*count)++] = (uint32_t)row;
    return true;
}

static bool keep_top(Results *results, Ranking *ranking, Error *err)
{
    uint32_t *rows;
    results->lines = ranking_finish(ranking);
    TRY(ARENA_NEW(results->arena, rows, results->lines, err));
    for (size_t i = 0; i < results->lines; i++)
        rows[i] = ranking->items[i].index;
    TRY(narrow_to(results, rows, results->lines, err));
    return !results->kept || take_rows(results->kept, results->positions, results->lines,
                                       results->arena, &results->kept, err);
}

/* Drops the rows that overflow, or all but the top ones. `good` receives all the good rows. */
static bool screen(Results *results, uint32_t label, const Table **good, Error *err)
{
    g_auto(Arena) scratch = {0};
    Screening screening = {.results = results, .label = label};
    size_t rows = results->x.rows, top = results->request.top;
    size_t step =
        top > 0 || !results->outputs ? bounded_block_rows(results->model) : block_rows(results);
    TRY(ranking_init(&screening.ranking, MIN(top, rows), &scratch, err));
    for (size_t i = 0; i < chunks_of(rows, step); i++)
        TRY(screen_rows(&screening, rows_chunk(rows, step, i), err));

    if (results->faults && rows + results->faults->count > results->lines) {
        uint32_t *listed;
        size_t count;
        TRY(list_good_rows(results, &listed, &count, err));
        TRY(top > 0 ? take_rows(results->table, listed, count, results->arena, good, err)
                    : narrow_to(results, listed, count, err));
    }
    if (top > 0)
        return keep_top(results, &screening.ranking, err);
    *good = results->table;
    return true;
}

static bool open_explanations(Results *results, uint32_t label, Error *err)
{
    Arena *arena = results->arena;
    size_t sources = results->x.layout->sources.count;
    TRY(ARENA_NEW(arena, results->explained, 1, err));
    TRY(explanation_block_init(results->explained, results->model, label, arena, err));
    TRY(ranking_init(&results->reasons, MIN(results->request.reasons, sources), arena, err));
    return results_explain_from(results, 0, err);
}

static bool open_predictions(Results *results, Warnings *warnings, Error *err)
{
    const Model *model = results->model;
    const ResultsRequest *request = &results->request;
    const Table *good = results->table;
    bool explains = request->call == CALL_EXPLAIN;
    uint32_t label = 0;
    TRY(check_request(model, request, err) &&
        classes_choose(&model->classes, request->class_name, &label, err));
    TRY(encoder_apply(model->pipeline.encoder, good, results->arena, &results->x, warnings, err));
    if (!explains)
        results->outputs = outputs_of(model, request->call, !isnan(request->predict.coverage));
    if (request->top > 0 || needs_explanations(request) || skips_bad_rows(results->faults))
        TRY(screen(results, label, &good, err));
    if (!explains)
        TRY(results_predict_from(results, 0, err));
    if (needs_explanations(request))
        TRY(open_explanations(results, label, err));
    if (!explains && !request->is_trial)
        model_observe(model, good, good == results->table ? &results->prediction : NULL);
    return true;
}

static void warn_of_bad_rows(const RowFaults *faults, Warnings *warnings)
{
    size_t first = 0;
    while (!row_faults_cause(faults, first))
        first++;
    warn(warnings, "rows_skipped", "bad rows (%zu) were skipped; the first is at position %zu: %s",
         faults->count, first, row_faults_cause(faults, first));
}

bool results_open(const Model *model, const ResultsRequest *request, Batch batch, Arena *arena,
                  Results **out, Warnings *warnings, Error *err)
{
    Results *results;
    size_t unread = batch.faults ? batch.faults->count : 0;
    TRY(ARENA_NEW(arena, results, 1, err));
    *results = (Results){.model = model,
                         .request = *request,
                         .arena = arena,
                         .faults = batch.faults,
                         .table = batch.table,
                         .kept = batch.kept,
                         .lines = batch.table->rows + unread};
    arena_adopt(arena, &results->prediction, (GDestroyNotify)prediction_clear);
    if (unread > 0) {
        uint32_t *positions;
        TRY(row_faults_list_good(batch.faults, results->lines, arena, &positions, err));
        results->positions = positions;
    }
    TRY(request->call == CALL_INVERSE ? inverter_init(&results->inverter, model, arena, err)
                                      : open_predictions(results, warnings, err));
    if (batch.faults && batch.faults->count > 0)
        warn_of_bad_rows(batch.faults, warnings);
    *out = results;
    return true;
}

const char *results_explained_quantity(const Results *results)
{
    return results->explained ? explanation_quantity(results->explained) : NULL;
}

bool results_are_estimated(const Results *results)
{
    return results->explained && results->explained->explainer.is_estimated;
}

const Prediction *results_prediction(const Results *results)
{
    return &results->prediction;
}

size_t results_cost(const Model *model, const ResultsRequest *request, Batch batch)
{
    const Estimator *estimator = model_estimator(model);
    const Layout *layout = estimator->shape.layout;
    size_t printed = request->call == CALL_INVERSE   ? layout->width
                     : request->call == CALL_EXPLAIN ? 2 * layout->sources.count
                                                     : estimator->outputs + 1;
    double rows = (double)batch.table->rows, bad = batch.faults ? (double)batch.faults->count : 0;
    double answered = request->top > 0 ? fmin(rows, (double)request->top) : rows;
    double cost =
        rows * (double)estimator->row_cost + (answered + bad) * (double)(printed * PRINTING_COST);
    if (needs_explanations(request) && model_supports(model, CALL_EXPLAIN))
        cost += explanation_cost(model, answered);
    return (size_t)fmin(cost, 0x1p62);
}

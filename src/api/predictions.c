/* The routes that take a table and return predictions, projections, explanations or metrics. */
#include "fitd/model/evaluate.h"
#include "fitd/model/explain.h"
#include "fitd/service/datasets.h"
#include "fitd/table/write.h"
#include "handlers.h"
#include "serving.h"

/* check_keep compares each pair of names, and a query can have thousands, so a long list goes to
 * a worker. */
enum { MAX_KEPT_INLINE = 64 };

static bool check_keep(Names keep, Error *err)
{
    for (size_t k = 0; k < keep.count; k++)
        if (names_find(keep, keep.items[k]) != k)
            return fail(err, ERR_INVALID, "keep", "keep names \"%.*s\" twice; name it once",
                        TEXT_EXCERPT(text_of(keep.items[k])));
    return true;
}

/* Sets the option `weight` to the column that an evaluation is weighted by, or to "" for none.
 * `stored` is the table of a data set, or NULL if the rows are in the body. */
static bool resolve_weight(ServingCall *serving, const Table *stored, Error *err)
{
    const char *trained = model_weight(serving->loaded.model);
    bool present = false;
    if (serving->options.weight)
        return true;
    if (trained && stored)
        present = table_find(stored, trained, NULL, &(size_t){0}, &(Error){0});
    else if (trained)
        TRY(upload_has_column(&serving->upload, trained, &present, err));
    serving->options.weight = present ? trained : "";
    return true;
}

static bool read_table(HttpCall *call, ServingCall *serving, Error *err)
{
    const ServingOptions *options = &serving->options;
    g_auto(Dataset) dataset = {0};
    g_autoptr(Schema) weighted = NULL;
    TRY(model_check_call(serving->loaded.model, serving->model_call, err));
    if (options->dataset) {
        if (text_trim(call->body).length > 0)
            return fail(err, ERR_INVALID, "dataset",
                        "the request both names a data set and sends a body; give only one");
        TRY(refuse_read_options(call, err));
        TRY(datasets_open(call->app, options->dataset, &dataset, err));
    }
    if (serving->model_call == CALL_EVALUATE) {
        TRY(resolve_weight(serving, dataset.table, err));
        if (*options->weight)
            TRY(schema_with_number(serving_schema(serving), options->weight, &weighted, err));
    }
    const Schema *schema = weighted ? weighted : serving_schema(serving);
    if (options->dataset)
        return table_conform(dataset.table, schema, options->keep, &serving->table, err);
    return table_read_as(&serving->upload, schema, options->keep, &serving->table,
                         &serving->warnings, err);
}

static bool read_rows(HttpCall *call, ServingCall *serving, Error *err)
{
    TRY(check_keep(serving->options.keep, err) && read_table(call, serving, err));
    if (serving->options.keep.count == 0)
        return true;
    size_t first = schema_names(serving_schema(serving)).count;
    size_t count = serving->table->width - first, *columns;
    TRY(ARENA_NEW(&call->arena, columns, count, err));
    for (size_t k = 0; k < count; k++)
        columns[k] = first + k;
    return table_select(serving->table, columns, count, &serving->kept, err);
}

static bool write_results(ServingCall *serving, Writer *out, Error *err)
{
    const Model *model = serving->loaded.model;
    if (serving->model_call == CALL_INVERSE)
        return model_write_inverse(model, serving->table, out, err);
    if (serving->model_call == CALL_EXPLAIN)
        return model_write_explanations(model, serving->table, serving->options.class, out,
                                        &serving->warnings, err);
    if (serving->model_call == CALL_EVALUATE)
        return model_write_evaluation(model, serving->table,
                                      *serving->options.weight ? serving->options.weight : NULL,
                                      serving->options.threshold, out, &serving->warnings, err);

    g_auto(Prediction) prediction = {0};
    TRY(serving_predict(serving, &prediction, err));
    return prediction_write(model, serving->model_call, &prediction, out, err);
}

static bool answer_in_json(HttpCall *call, ServingCall *serving, Error *err)
{
    begin_serving_reply(call, &serving->ref, &serving->loaded);
    if (serving->kept)
        table_write_kept(serving->kept, &call->reply, "kept");
    TRY(write_results(serving, &call->reply, err));
    write_warnings(&call->reply, &serving->warnings);
    write_end(&call->reply);
    return true;
}

bool post_model_rows(HttpCall *call, Error *err)
{
    static const char *const names[] = {[CALL_PREDICT] = "predict",
                                        [CALL_TRANSFORM] = "transform",
                                        [CALL_INVERSE] = "inverse_transform",
                                        [CALL_EXPLAIN] = "explain",
                                        [CALL_EVALUATE] = "evaluate"};
    ModelCall model_call = (ModelCall)names_find((Names){names, G_N_ELEMENTS(names)},
                                                 strrchr(call->route->path, '/') + 1);
    bool csv = call->prefers_csv && model_call != CALL_EVALUATE;
    g_auto(ServingCall) serving = {.steps = {read_rows, csv ? answer_in_csv : answer_in_json},
                                   .model_call = model_call};
    const ServingOptions *options = &serving.options;
    TRY(model_ref_parse(call->captures[0], &serving.ref, err));
    TRY(serving_bind(call, call->route->params[0], &serving, err));
    if (call->prefers_csv && !csv)
        warn(&serving.warnings, "no_csv",
             "metrics are not a table, so the reply is JSON and not CSV");
    serving.needs_worker = csv || !counts_toward_drift(model_call) || options->dataset ||
                           keeps_all(options->keep) || options->keep.count > MAX_KEPT_INLINE;
    return serve(call, &serving, err);
}

/* The routes that take a table and return predictions, projections, explanations or metrics. */
#include "fitd/model/evaluate.h"
#include "fitd/model/log_columns.h"
#include "fitd/table/where.h"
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

bool open_named_rows(HttpCall *call, const char *dataset, const ParamTree *given, Dataset *out,
                     Error *err)
{
    if (!dataset)
        return !given || fail(err, ERR_INVALID, "where",
                              "where selects among a data set's rows; name one with dataset, or "
                              "send only the rows that you want");
    if (text_trim(call->body).length > 0)
        return fail(err, ERR_INVALID, "dataset",
                    "the request both names a data set and sends a body; give only one");
    const Where *where;
    TRY(refuse_read_options(call, err) && where_parse(given, &call->arena, &where, err));
    TRY(datasets_select(call->app, dataset, (DatasetQuery){.where = where}, out, err));
    return where_check_selected(where, out->table->rows, err);
}

/* Reads the log's key columns that are not features, unless they came with the rows. If this fails,
 * the rows are logged without them. `stored` is the table of a data set, or NULL if the rows are in
 * the body. */
static void read_log_keys(ServingCall *serving, const Upload *upload, const Table *stored)
{
    const Schema *keys = serving->log.extra_keys ? NULL : upload->optional;
    Error ignored;
    if (keys && stored)
        table_conform_optional(stored, keys, &serving->log.extra_keys, &ignored);
    else if (keys)
        table_read_optional(upload, serving_schema(serving), keys, &serving->log.extra_keys,
                            &ignored);
}

static bool read_table(HttpCall *call, ServingCall *serving, Error *err)
{
    const ServingOptions *options = &serving->options;
    g_auto(Dataset) dataset = {0};
    g_autoptr(Schema) renamed = NULL, weighted = NULL;
    TRY(model_check_call(serving->loaded.model, serving->model_call, err));
    TRY(open_named_rows(call, options->dataset, options->where, &dataset, err));
    g_autoptr(Table) stored = NULL;
    if (dataset.table)
        TRY(log_restore_inputs(dataset.table, serving->loaded.model, &stored, err));
    const Schema *schema = serving_schema(serving);
    if (serving->model_call == CALL_EVALUATE) {
        TRY(resolve_weight(serving, stored, err) &&
            schema_for_target(serving, stored, &renamed, err));
        schema = renamed ? renamed : schema;
        if (*options->weight)
            TRY(schema_with_number(schema, options->weight, &weighted, err));
        schema = weighted ? weighted : schema;
    }
    Names keep = options->keep;
    if (options->by && !schema_find(schema, options->by, NULL, &(size_t){0}, &(Error){0}))
        keep = (Names){&options->by, 1};
    Upload upload = serving->upload;
    upload.faults = serving->can_skip ? &serving->faults : NULL;
    upload.optional = log_recorder_extra_keys(&serving->log);
    upload.optional_table = &serving->log.extra_keys;
    bool keeps_apart = serving->faults.skips && !options->dataset;
    TRY(options->dataset
            ? table_conform_rows(stored, schema, keep, upload.faults, &serving->table, err)
            : table_read_as(&upload, schema, keeps_apart ? (Names){0} : keep, &serving->table,
                            &serving->warnings, err));
    read_log_keys(serving, &upload, stored);
    return !keeps_apart || keep.count == 0 ||
           table_read_kept(&upload, schema, keep, serving->table->rows, &serving->kept, err);
}

static bool select_kept(HttpCall *call, ServingCall *serving, Error *err)
{
    size_t first = schema_names(serving_schema(serving)).count;
    size_t count = serving->table->width - first, *columns;
    TRY(ARENA_NEW(&call->arena, columns, count, err));
    for (size_t k = 0; k < count; k++)
        columns[k] = first + k;
    return table_select(serving->table, columns, count, &serving->kept, err);
}

static bool drop_bad_rows(ServingCall *serving, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) all = g_steal_pointer(&serving->table);
    uint32_t *good;
    return row_faults_list_good(&serving->faults, all->rows, &arena, &good, err) &&
           table_take(all, good, all->rows - serving->faults.count, &serving->table, err);
}

bool read_serving_rows(HttpCall *call, ServingCall *serving, Error *err)
{
    const ServingOptions *options = &serving->options;
    TRY(check_keep(options->keep, err) && read_table(call, serving, err));
    if (options->keep.count > 0 && !serving->kept)
        TRY(select_kept(call, serving, err));
    return !options->dataset || serving->faults.count == 0 || drop_bad_rows(serving, err);
}

static bool answer_with_evaluation(HttpCall *call, ServingCall *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    const ServingOptions *options = &serving->options;
    EvaluationOptions evaluation = {*options->weight ? options->weight : NULL, options->by,
                                    options->threshold};
    Writer *out = &call->reply;
    begin_serving_reply(call, &serving->ref, &serving->loaded);
    TRY(model_write_evaluation(model, serving->table, evaluation, out, &serving->warnings, err));
    write_warnings(out, &serving->warnings);
    write_end(out);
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
    bool evaluates = model_call == CALL_EVALUATE, csv = call->prefers_csv && !evaluates;
    g_auto(ServingCall) serving = {
        .steps = {read_serving_rows, evaluates ? answer_with_evaluation : answer_with_results},
        .model_call = model_call,
        .as_csv = csv,
        .can_skip = !evaluates};
    const ServingOptions *options = &serving.options;
    TRY(model_ref_parse(call->captures[0], &serving.ref, err));
    TRY(serving_bind(call, call->route->params[0], &serving, err));
    if (call->prefers_csv && !csv)
        warn(&serving.warnings, "no_csv",
             "metrics are not a table, so the reply is JSON and not CSV");
    serving.faults.skips = options->on_error == ON_ERROR_SKIP;
    serving.streams =
        csv || model_call == CALL_EXPLAIN || options->reasons > 0 || serving.faults.skips;
    serving.needs_worker = serving.streams || evaluates || model_call == CALL_INVERSE ||
                           options->dataset || keeps_all(options->keep) ||
                           options->keep.count > MAX_KEPT_INLINE;
    return serve(call, &serving, err);
}

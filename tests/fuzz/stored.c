/* Stored tables and models. An input is the stored bytes. Their checksums are put right first, as
 * in a file made to deceive, or no mutation would get past them. */
#include "connection.h"
#include "fitd/base/json.h"
#include "fitd/model/drift.h"
#include "fitd/model/plots.h"
#include "fitd/model/predict.h"
#include "fitd/model/results.h"
#include "fitd/model/train.h"
#include "fitd/table/read.h"
#include "forge.h"
#include "fuzz.h"
#include "models.h"
#include "samples.h"
#include "tables.h"

/* Names in a forged file may repeat, so this checks the syntax and lets keys be. */
static void check_reply(Writer *out)
{
    Error err;
    write_end(out);
    require_ok(writer_finish(out, &err));
    g_auto(JsonScanner) scanner = json_scanner(buffer_text(&out->buffer));
    JsonValue value;
    require_ok(json_value(&scanner, &value, &err) && json_skip(&scanner, value.type, &err) &&
               json_finish(&scanner, &err));
}

static void check_document(const Model *model)
{
    Error err;
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    if (accepted(model_write_document(model, &out, &err)))
        check_reply(&out);
}

static void check_plots(const Model *model)
{
    g_auto(Writer) out = {0};
    write_object(&out, NULL);
    model_write_plots(model, &out);
    check_reply(&out);
}

static void check_results(const Model *model, ModelCall call, const Table *table,
                          PredictOptions options)
{
    Error err;
    g_auto(Arena) arena = {0};
    g_auto(Writer) out = {0};
    ResultsRequest request = {.call = call, .predict = options};
    Results *results;
    bool done;
    write_object(&out, NULL);
    if (accepted(
            results_open(model, &request, (Batch){.table = table}, &arena, &results, NULL, &err) &&
            results_write(results, SIZE_MAX, &out, &done, &err)))
        check_reply(&out);
}

static void check_drift(const Model *model, const Table *table)
{
    Error err;
    g_auto(Writer) out = {0};
    g_auto(DriftCounts) counts = {0};
    for (size_t rows = 0; rows < DRIFT_MIN_ROWS; rows += table->rows)
        model_observe(model, table, NULL);
    if (!accepted(drift_counter_take(model_drift_counter(model), &counts, &(int64_t){0}, &err)))
        return;
    write_object(&out, NULL);
    model_write_drift(model, &counts, &out);
    check_reply(&out);
}

static void check_serving(const Model *model, const char *rows)
{
    Error err;
    ModelCall call = model_supports(model, CALL_PREDICT) ? CALL_PREDICT : CALL_TRANSFORM;
    Upload upload = {.body = text_of(rows)};
    g_autoptr(Table) table = NULL;
    if (!model_supports(model, call) ||
        !accepted(table_read_as(&upload, model_schema(model), (Names){0}, &table, NULL, &err)))
        return;
    check_results(model, call, table, (PredictOptions){NAN, NAN});
    if (call == CALL_PREDICT)
        check_results(model, call, table, (PredictOptions){.coverage = 0.5, .threshold = NAN});
    if (model_supports(model, CALL_EXPLAIN))
        check_results(model, CALL_EXPLAIN, table, (PredictOptions){NAN, NAN});
    if (model_drift_counter(model))
        check_drift(model, table);
}

static void check_answer(const Model *model, const Query *query)
{
    Error err;
    g_auto(Arena) arena = {0};
    g_auto(Writer) out = {0};
    QueryReply answer = {.json = &out};
    const void *params =
        params_from(text_of(query->takes_body ? "items=tea" : ""), &query->params, &arena, &err);
    require_ok(params);
    write_object(&out, NULL);
    if (accepted(query->answer(model_estimator(model), params, &answer, &err)))
        check_reply(&out);
    buffer_clear(&answer.text);
}

void check_model(const Model *model, const char *rows)
{
    check_document(model);
    check_plots(model);
    check_serving(model, rows);
    for (const Query *query = model_algorithm(model)->queries; query && query->name; query++)
        check_answer(model, query);
}

static void check_load_failure(const Error *err)
{
    if (err->kind != ERR_DAMAGED)
        check_refusal(err);
}

static void load(Text input)
{
    if (input.length == 0)
        return;
    g_autofree uint8_t *bytes = g_memdup2(input.bytes, input.length);
    forge_checksums(bytes, input.length);

    Error err;
    g_autoptr(Table) table = NULL;
    if (table_load(source_from(&(Text){(char *)bytes, input.length}), &table, &err))
        check_table(table);
    else
        check_load_failure(&err);

    g_autoptr(Model) model = NULL;
    if (model_load(source_from(&(Text){(char *)bytes, input.length}), &model, &err))
        check_model(model, sample_csv);
    else
        check_load_failure(&err);
}

static void add_table(GPtrArray *seeds, const Table *table)
{
    Error err;
    GByteArray *saved = g_byte_array_new();
    require_ok(table_save(table, sink_into(saved), &err));
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(saved));
}

static void add_model(GPtrArray *seeds, const Table *table, const char *query)
{
    Error err;
    g_autoptr(cJSON) request = NULL;
    g_autoptr(Recipe) recipe = NULL;
    g_autoptr(Model) model = NULL;
    g_autoptr(Training) training = NULL;
    require_ok(query_from(text_of(query), &request, &err));
    if (!cJSON_HasObjectItem(request, "validation"))
        cJSON_AddStringToObject(request, "validation", "none");
    require_ok(recipe_parse(request, &recipe, &err));
    require_ok(training_plan(recipe, table, NULL, (LiveTarget){0}, &training, &err));
    require_ok(
        training_run(training, (LiveLoader){0}, (Progress){0}, &model, &(Comparison){0}, &err));

    GByteArray *saved = g_byte_array_new();
    require_ok(model_save(model, sink_into(saved), &err));

    /* Forging that had drifted from the format would leave this target with nothing to load. */
    g_autoptr(Model) loaded = NULL;
    Text rest = array_text(saved);
    saved->data[saved->len - 1] ^= 1;
    forge_checksums(saved->data, saved->len);
    require_ok(model_load(source_from(&rest), &loaded, &err));
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(saved));
}

static void make_seeds(GPtrArray *seeds)
{
    static const char *const recipes[] = {
        "algorithm=linear_regression&target=x",
        "algorithm=linear_regression&target=x&features=y&validation={\"folds\":2}",
        "algorithm=naive_bayes&target=label&features=kind&validation={\"folds\":2}",
        "algorithm=logistic_regression&target=label&features=x,kind,note",
        "algorithm=svm&target=label&features=x,y",
        "algorithm=svm&target=x&features=y,kind&task=regression",
        "algorithm=decision_tree&target=label",
        "algorithm=random_forest&target=x&task=regression&params={\"n_estimators\":2}",
        "algorithm=naive_bayes&target=label",
        "algorithm=kmeans&features=x,y,kind&params={\"n_clusters\":2}",
        "algorithm=pca&features=x,y",
        "algorithm=kernel_pca&features=x,y",
        "algorithm=isolation_forest&params={\"n_estimators\":2}",
    };
    g_autoptr(Table) table = sample_table(), purchases = sample_baskets();
    add_table(seeds, table);
    add_table(seeds, purchases);
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++)
        add_model(seeds, table, recipes[i]);
    add_model(seeds, purchases, "algorithm=association_rules");
}

const FuzzTarget stored_target = {"stored", load, make_seeds, forge_array};

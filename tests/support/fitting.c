#include "fitting.h"

#include "fitd/model/plots.h"
#include "fitd/model/results.h"
#include "fitd/table/read.h"

const Table *table_from(const char *body)
{
    bool is_json = *body == '{' || *body == '[';
    g_autofree char *text = g_strdelimit(g_strdup(body), is_json ? "'" : "", '"');
    Table *table;
    Error err;
    assert_ok(table_read(&(Upload){.body = text_of(text)}, (ColumnUse){0}, &table, NULL, &err));
    return test_keep(table, (GDestroyNotify)table_unref);
}

const Table *table_from_matrix(const double *x, size_t rows, size_t columns, const double *y)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_array(&json, "columns");
    for (size_t c = 0; c < columns; c++)
        write_string(&json, NULL, test_format("x%zu", c));
    if (y)
        write_string(&json, NULL, "y");
    write_end(&json);

    write_array(&json, "rows");
    for (size_t row = 0; row < rows; row++) {
        write_array(&json, NULL);
        for (size_t c = 0; c < columns; c++)
            write_number(&json, NULL, x[row * columns + c]);
        if (y)
            write_number(&json, NULL, y[row]);
        write_end(&json);
    }
    write_end(&json);
    write_end(&json);
    Error err;
    assert_ok(writer_finish(&json, &err));
    return table_from(json.buffer.bytes);
}

bool try_plan(const Table *table, const char *request, Training **out, Error *err)
{
    g_autoptr(Recipe) recipe = NULL;
    return recipe_parse(test_json(request), &recipe, err) &&
           training_plan(recipe, table, NULL, (LiveTarget){0}, out, err);
}

Training *plan_training(const Table *table, const char *request)
{
    Training *training = NULL;
    Error err;
    assert_ok(try_plan(table, request, &training, &err));
    return training;
}

bool try_fit(const Table *table, const char *request, Progress progress, Model **out, Error *err)
{
    g_autoptr(Training) training = NULL;
    TRY(try_plan(table, request, &training, err));
    TRY(training_run(training, (LiveLoader){0}, progress, out, &(Comparison){0}, err));
    test_keep(*out, (GDestroyNotify)model_unref);
    return true;
}

Model *fit(const Table *table, const char *request)
{
    Model *model = NULL;
    Error err;
    assert_ok(try_fit(table, request, (Progress){0}, &model, &err));
    return model;
}

static bool load_live_model(void *live, Model **out, Error *err G_GNUC_UNUSED)
{
    *out = model_ref(live);
    return true;
}

Model *retrain(const Model *live, const Table *table, const char *request, Comparison *comparison)
{
    g_autoptr(Training) training = plan_training(table, request);
    Model *model = NULL;
    Error err;
    assert_ok(training_run(training, (LiveLoader){load_live_model, reloaded(live)}, (Progress){0},
                           &model, comparison, &err));
    return test_keep(model, (GDestroyNotify)model_unref);
}

/* Closes the object that the writer has open, and parses it. */
static const cJSON *finish_and_parse(Writer *json)
{
    cJSON *document;
    Error err;
    write_end(json);
    assert_ok(writer_finish(json, &err) &&
              document_parse(buffer_text(&json->buffer), &document, &err));
    return test_keep(document, (GDestroyNotify)cJSON_Delete);
}

const cJSON *document_of(const Model *model)
{
    g_auto(Writer) json = {0};
    Error err;
    write_object(&json, NULL);
    assert_ok(model_write_document(model, &json, &err));
    return finish_and_parse(&json);
}

const cJSON *plots_of(const Model *model)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    model_write_plots(model, &json);
    return finish_and_parse(&json);
}

const Prediction *predict(const Model *model, const Table *table)
{
    Prediction *prediction = test_keep(g_new0(Prediction, 1), g_free);
    test_keep(prediction, (GDestroyNotify)prediction_clear);
    g_autoptr(Table) conformed = NULL;
    Error err;
    assert_ok(table_conform(table, model_schema(model), (Names){0}, &conformed, &err));
    assert_ok(model_predict(model, conformed, prediction, NULL, &err));
    return prediction;
}

void assert_unpredictable(const Model *model, const char *rows, const char *words)
{
    g_autoptr(Table) conformed = NULL;
    g_auto(Prediction) prediction = {0};
    Error err;
    assert_ok(table_conform(table_from(rows), model_schema(model), (Names){0}, &conformed, &err));
    assert_fails(model_predict(model, conformed, &prediction, NULL, &err), ERR_INVALID, words);
}

void write_results(const Model *model, ModelCall call, const Table *table, const char *class_name,
                   Writer *json)
{
    g_auto(Arena) arena = {0};
    ResultsRequest request = {.call = call, .predict = {NAN, NAN}, .class_name = class_name};
    Results *results;
    Error err;
    bool done;
    assert_ok(results_open(model, &request, (Batch){.table = table}, &arena, &results, NULL, &err));
    assert_ok(results_write(results, SIZE_MAX, json, &done, &err));
}

const cJSON *explained(const Model *model, const Table *table, const char *class_name)
{
    g_autoptr(Table) conformed = NULL;
    g_auto(Writer) json = {0};
    Error err;
    write_object(&json, NULL);
    assert_ok(table_conform(table, model_schema(model), (Names){0}, &conformed, &err));
    write_results(model, CALL_EXPLAIN, conformed, class_name, &json);
    return finish_and_parse(&json);
}

const cJSON *ask(const Model *model, const char *name, const char *params)
{
    const Query *query = algorithm_query(model_algorithm(model), name);
    ck_assert_ptr_nonnull(query);
    g_auto(Arena) arena = {0};
    g_auto(Writer) json = {0};
    g_autofree void *values = g_malloc0(query->params.size);
    QueryReply answer = {.json = &json};
    Error err;
    write_object(&json, NULL);
    assert_ok(params_bind(&query->params, params ? test_json(params) : NULL, &arena, values, &err));
    assert_ok(query->answer(model_estimator(model), values, &answer, &err));
    if (answer.media_type)
        write_text(&json, "text", buffer_text(&answer.text));
    buffer_clear(&answer.text);
    return finish_and_parse(&json);
}

static bool append_bytes(void *array, const void *bytes, size_t count, Error *err G_GNUC_UNUSED)
{
    g_byte_array_append(array, bytes, (unsigned)count);
    return true;
}

Sink memory_sink(GByteArray **bytes)
{
    *bytes = test_keep(g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
    return (Sink){append_bytes, *bytes};
}

Source memory_source(Text bytes)
{
    return source_from(test_keep(g_memdup2(&bytes, sizeof bytes), g_free));
}

Text stored_form(const Model *model)
{
    GByteArray *bytes;
    Error err;
    assert_ok(model_save(model, memory_sink(&bytes), &err));
    return (Text){(const char *)bytes->data, bytes->len};
}

Model *reloaded(const Model *model)
{
    Model *copy = NULL;
    Error err;
    assert_ok(model_load(memory_source(stored_form(model)), &copy, &err));
    return test_keep(copy, (GDestroyNotify)model_unref);
}

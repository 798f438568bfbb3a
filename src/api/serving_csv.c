/* A model's results as CSV. */
#include "serving.h"

#include "csv_reply.h"
#include "fitd/model/drift.h"
#include "fitd/model/prediction_csv.h"
#include "fitd/table/write.h"

/* The results' column names never vary, so a kept column with the same name gets the prefix
 * "input_". */
static void print_kept_names(const Table *kept, Names results, Writer *out)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    g_autofree bool *clashes = g_new(bool, kept->width);
    for (size_t c = 0; c < results.count; c++)
        g_hash_table_add(taken, g_strdup(results.items[c]));
    for (size_t k = 0; k < kept->width; k++)
        clashes[k] = !g_hash_table_add(taken, g_strdup(kept->columns[k].name));
    for (size_t k = 0; k < kept->width; k++) {
        GString *name = g_string_new(kept->columns[k].name);
        while (clashes[k] && g_hash_table_contains(taken, name->str))
            g_string_prepend(name, "input_");
        csv_write_text(out, text_of(name->str));
        g_hash_table_add(taken, g_string_free(name, FALSE));
    }
}

static bool print_row(void *context, size_t row, Writer *out, Error *err)
{
    const ServingCall *serving = context;
    if (serving->kept)
        table_write_csv_cells(serving->kept, row, out);
    return prediction_csv_write_cells(serving->state, row, out, err);
}

static bool open_prediction_csv(HttpCall *call, ServingCall *serving, PredictionCsv **out,
                                Error *err)
{
    const Model *model = serving->loaded.model;
    if (serving->model_call != CALL_EXPLAIN)
        return prediction_csv_open(model, serving->model_call, serving->table,
                                   predict_options_of(&serving->options), &call->arena, out,
                                   &serving->warnings, err);
    const char *quantity;
    TRY(prediction_csv_open_explanations(model, serving->table, serving->options.class,
                                         &call->arena, out, &quantity, &serving->warnings, err));
    http_add_header(call, "Fitd-Explains", quantity);
    return true;
}

bool answer_in_csv(HttpCall *call, ServingCall *serving, Error *err)
{
    CsvStyle style = {0};
    PredictionCsv *prediction_csv;
    if (serving->options.dialect == DIALECT_INPUT && !serving->options.dataset)
        TRY(upload_csv_style(&serving->upload, serving_schema(serving), &style, err));
    TRY(open_prediction_csv(call, serving, &prediction_csv, err));
    csv_begin(&call->reply, style);
    serving->state = prediction_csv;
    Names results = prediction_csv_columns(prediction_csv);
    if (serving->kept)
        print_kept_names(serving->kept, results, &call->reply);
    for (size_t c = 0; c < results.count; c++)
        csv_write_text(&call->reply, text_of(results.items[c]));
    csv_end_row(&call->reply);
    TRY(add_warnings_header(call, &serving->warnings, err));
    if (counts_toward_drift(serving->model_call))
        model_observe(serving->loaded.model, serving->table);
    http_add_header(call, "Fitd-Model", serving->ref.name);
    add_count_header(call, "Fitd-Version", (uint64_t)serving->loaded.version);
    return reply_with_csv(call, print_row, serving, 0, serving->table->rows, err);
}

/* Writes results. A reply is made of fields that each have an entry for every line. JSON gives them
 * one after another, as lists, and CSV side by side. */
#include "fitd/base/cancellation.h"
#include "fitd/table/write.h"
#include "model/model_private.h"
#include "results_private.h"

typedef enum {
    FIELD_POSITIONS,
    FIELD_OUTPUT,
    FIELD_INVERSE,
    FIELD_EXPLANATIONS,
    FIELD_REASONS,
    FIELD_ERRORS
} FieldKind;

typedef struct {
    FieldKind kind;
    const char *member;
    const OutputField *output; /* of a FIELD_OUTPUT */
} Field;

typedef struct {
    Field items[MAX_OUTPUT_FIELDS + 3];
    size_t count;
} Fields;

/* One line of the reply. */
typedef struct {
    size_t position, row;
    bool has_row;      /* the table holds it, although it may have overflowed since */
    const char *cause; /* NULL unless it is bad */
} Line;

static void list_fields(const Results *results, Fields *out)
{
    const ResultsRequest *request = &results->request;
    Field *field = out->items;
    if (request->top > 0)
        *field++ = (Field){FIELD_POSITIONS, "positions", NULL};
    for (const OutputField *output = results->outputs; output && output->member; output++)
        *field++ = (Field){FIELD_OUTPUT, output->member, output};
    if (request->call == CALL_INVERSE)
        *field++ = (Field){FIELD_INVERSE, "rows", NULL};
    else if (request->call == CALL_EXPLAIN)
        *field++ = (Field){FIELD_EXPLANATIONS, "explanations", NULL};
    else if (request->reasons > 0)
        *field++ = (Field){FIELD_REASONS, "reasons", NULL};
    if (skips_bad_rows(results->faults))
        *field++ = (Field){FIELD_ERRORS, "errors", NULL};
    out->count = (size_t)(field - out->items);
}

static Line current_line(const Results *results)
{
    const ResultsCursor *at = &results->cursor;
    size_t position = results->request.top > 0 ? position_of(results, at->line) : at->line;
    bool has_row = at->row < results->table->rows && position_of(results, at->row) == position;
    bool may_be_bad = results->faults && results->faults->count > 0;
    return (Line){position, at->row, has_row,
                  may_be_bad ? row_faults_cause(results->faults, position) : NULL};
}

static void write_output(const Results *results, const OutputField *output, size_t row, Writer *out)
{
    const Model *model = results->model;
    bool as_csv = results->request.as_csv, listed = !as_csv && output->span != SPAN_ONE;
    size_t width = output_width(output, &model->pipeline.estimator);
    if (listed)
        write_array(out, NULL);
    for (size_t i = 0; i < width; i++) {
        OutputValue value =
            output->get(model, &results->prediction, row - results->predicted.first, i);
        if (as_csv)
            csv_write_value(out, value);
        else if (output->span != SPAN_MEMBERS)
            write_value(out, value);
        else if (value.number != 0)
            write_value(out, class_value(model, i));
    }
    if (listed)
        write_end(out);
}

static void write_inverse(Results *results, size_t row, Writer *out)
{
    bool as_csv = results->request.as_csv;
    inverter_map(&results->inverter, results->table, row);
    if (!as_csv)
        write_array(out, NULL);
    for (size_t c = 0; c < results->inverter.columns.count; c++)
        (as_csv ? csv_write_value : write_value)(out, inverter_get(&results->inverter, c));
    if (!as_csv)
        write_end(out);
}

static void write_reasons(Results *results, size_t row, Writer *out)
{
    bool as_csv = results->request.as_csv;
    Names sources = results->x.layout->sources;
    const double *contributions = explanation_at(results->explained, row)->contributions;
    for (size_t s = 0; s < sources.count; s++)
        ranking_add(&results->reasons, fabs(contributions[s]), s);
    size_t count = ranking_finish(&results->reasons);
    if (!as_csv)
        write_array(out, NULL);
    for (size_t i = 0; i < count; i++) {
        size_t s = results->reasons.items[i].index;
        if (as_csv) {
            csv_write_text(out, text_of(sources.items[s]));
            column_write_csv_cell(&results->table->columns[s], row, out);
            csv_write_number(out, contributions[s]);
            continue;
        }
        write_object(out, NULL);
        write_string(out, "feature", sources.items[s]);
        column_write_cell(&results->table->columns[s], row, out, "value");
        write_number(out, "contribution", contributions[s]);
        write_end(out);
    }
    if (!as_csv)
        write_end(out);
}

static size_t csv_width(const Results *results, const Field *field)
{
    switch (field->kind) {
    case FIELD_OUTPUT:
        return output_width(field->output, model_estimator(results->model));
    case FIELD_INVERSE:
        return results->inverter.columns.count;
    case FIELD_EXPLANATIONS:
        return (results->model->classes.names.count > 0) + results->x.layout->sources.count + 2;
    case FIELD_REASONS:
        return 3 * results->reasons.wanted;
    default:
        return 1;
    }
}

static void write_nothing(const Results *results, const Field *field, Writer *out)
{
    if (!results->request.as_csv)
        write_null(out, NULL);
    else
        for (size_t i = csv_width(results, field); i > 0; i--)
            csv_write_text(out, text_of(""));
}

static void write_entry(Results *results, const Field *field, const Line *line, Writer *out)
{
    bool as_csv = results->request.as_csv;
    void (*write_one)(Writer *, OutputValue) = as_csv ? csv_write_value : write_value;
    if (field->kind == FIELD_POSITIONS)
        write_one(out, (OutputValue){.number = (double)line->position});
    else if ((field->kind == FIELD_ERRORS) != (line->cause != NULL))
        write_nothing(results, field, out);
    else if (field->kind == FIELD_OUTPUT)
        write_output(results, field->output, line->row, out);
    else if (field->kind == FIELD_INVERSE)
        write_inverse(results, line->row, out);
    else if (field->kind == FIELD_EXPLANATIONS)
        (as_csv ? explanation_write_csv : explanation_write_json)(results->explained, line->row,
                                                                  out);
    else if (field->kind == FIELD_REASONS)
        write_reasons(results, line->row, out);
    else
        write_one(out, (OutputValue){.text = line->cause});
}

/* Writes the entries of these fields, line by line, until the lines or the part end. Explaining is
 * slow, so a part begins with the one block that it explains, and other calls run between parts. */
static bool write_lines(Results *results, const Field *fields, size_t count, size_t part_bytes,
                        Writer *out, Error *err)
{
    ResultsCursor *at = &results->cursor;
    bool as_csv = results->request.as_csv;
    bool explains = results->explained &&
                    (as_csv || fields->kind == FIELD_EXPLANATIONS || fields->kind == FIELD_REASONS);
    while (at->line < results->lines && out->buffer.length < part_bytes && !out->failed) {
        TRY(cancellation_check(err));
        Line line = current_line(results);
        if (line.has_row && explains && !holds_row(results->explained->rows, line.row)) {
            if (out->buffer.length > 0 && part_bytes < SIZE_MAX)
                return true;
            TRY(results_explain_from(results, line.row, err));
            line = current_line(results);
        }
        if (line.has_row && results->outputs && !holds_row(results->predicted, line.row))
            TRY(results_predict_from(results, line.row, err));
        if (as_csv && results->kept)
            table_write_csv_cells(results->kept, at->line, out);
        for (size_t f = 0; f < count; f++)
            write_entry(results, &fields[f], &line, out);
        if (as_csv)
            csv_end_row(out);
        at->line++;
        at->row += line.has_row;
    }
    return !out->failed || writer_finish(out, err);
}

/* Opens a field's list, after the members that say what it holds. */
static void begin_list(const Results *results, const Field *field, Writer *out)
{
    if (field->kind == FIELD_INVERSE)
        write_strings(out, "columns", results->inverter.columns);
    if (field->kind == FIELD_EXPLANATIONS || field->kind == FIELD_REASONS) {
        write_string(out, "explains", results_explained_quantity(results));
        if (results_are_estimated(results))
            write_bool(out, "estimated", true);
    }
    if (field->output && field->output == results->outputs + 1 &&
        results->model->classes.names.count > 0)
        write_classes(out, "classes", &results->model->classes);
    write_array(out, field->member);
}

static bool write_json(Results *results, const Fields *fields, size_t part_bytes, Writer *out,
                       Error *err)
{
    ResultsCursor *at = &results->cursor;
    if (at->field == 0 && !at->has_begun && results->kept)
        table_write_kept(results->kept, out, "kept");
    while (at->field < fields->count) {
        const Field *field = &fields->items[at->field];
        if (!at->has_begun)
            begin_list(results, field, out);
        at->has_begun = true;
        TRY(write_lines(results, field, 1, part_bytes, out, err));
        if (at->line < results->lines)
            return true;
        write_end(out);
        *at = (ResultsCursor){.field = at->field + 1};
    }
    return true;
}

static void add_names(GPtrArray *names, Names more)
{
    for (size_t i = 0; i < more.count; i++)
        g_ptr_array_add(names, g_strdup(more.items[i]));
}

/* The results' CSV columns, in the order of list_fields. */
static bool name_columns(const Results *results, GPtrArray *names, Error *err)
{
    static const char *const reason_parts[] = {"feature", "value", "contribution"};
    const ResultsRequest *request = &results->request;
    g_auto(Arena) arena = {0};
    Names main = results->inverter.columns;
    if (results->outputs)
        TRY(outputs_name_columns(results->outputs, model_estimator(results->model), &arena, &main,
                                 err));
    else if (request->call == CALL_EXPLAIN)
        TRY(explanation_name_columns(results->model, &arena, &main, err));
    if (request->top > 0)
        g_ptr_array_add(names, g_strdup("position"));
    add_names(names, main);
    for (size_t i = 0; request->reasons > 0 && i < results->reasons.wanted; i++)
        for (size_t p = 0; p < G_N_ELEMENTS(reason_parts); p++)
            g_ptr_array_add(names, g_strdup_printf("reason_%zu_%s", i + 1, reason_parts[p]));
    if (skips_bad_rows(results->faults))
        g_ptr_array_add(names, g_strdup("error"));
    return true;
}

/* The results' column names never vary, so a kept column with the same name gets the prefix
 * "input_". */
static void write_kept_names(const Table *kept, Names results, Writer *out)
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

static bool write_csv_header(const Results *results, Writer *out, Error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    TRY(name_columns(results, names, err));
    if (results->kept)
        write_kept_names(results->kept, (Names){(const char **)names->pdata, names->len}, out);
    for (size_t c = 0; c < names->len; c++)
        csv_write_text(out, text_of(names->pdata[c]));
    csv_end_row(out);
    return true;
}

bool results_write(Results *results, size_t part_bytes, Writer *out, bool *done, Error *err)
{
    ResultsCursor *at = &results->cursor;
    Fields fields;
    list_fields(results, &fields);
    if (!results->request.as_csv) {
        TRY(write_json(results, &fields, part_bytes, out, err));
        *done = at->field == fields.count;
        return true;
    }
    TRY(at->has_begun || write_csv_header(results, out, err));
    at->has_begun = true;
    TRY(write_lines(results, fields.items, fields.count, part_bytes, out, err));
    *done = at->line == results->lines;
    return true;
}

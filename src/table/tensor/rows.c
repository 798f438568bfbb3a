/* Presents tensors as a TableLayout, so that they are read like any other table. */
#include "elements.h"
#include "fitd/table/limits.h"
#include "table/read/layout.h"
#include "table/schema_private.h"

#include <float.h>

struct TensorRows {
    const Tensor *inputs;
    size_t count;
    const Dictionary *const *known; /* the model's levels or NULL for each sink; or NULL */
};

static bool is_column(const Tensor *tensor)
{
    return tensor->shape.sizes[1] == 1;
}

/* A lone input holds whole rows, unless it is named and shaped as one feature. */
static bool holds_rows(const InferRequest *request, const Schema *schema)
{
    const Tensor *first = request->inputs;
    return request->input_count == 1 &&
           (!is_column(first) || name_index_find(&schema->index, text_of(first->name)) == NO_CODE);
}

static bool lay_out_rows(TableLayout *layout, const Tensor *tensor, Names features, Error *err)
{
    TensorShape shape = tensor->shape;
    bool is_one_row = shape.rank == 1 && features.count > 1;
    layout->max_rows = is_one_row ? 1 : shape.sizes[0];
    layout->width = is_one_row ? shape.sizes[0] : shape.sizes[1];
    if (layout->width == features.count)
        return true;
    g_autofree char *names = names_join(features);
    return fail(err, ERR_MALFORMED, "shape",
                "the input \"%.*s\" must have the shape [rows, %zu]; or send an input for each "
                "feature, by name: %s",
                TEXT_EXCERPT(text_of(tensor->name)), features.count, names);
}

static bool lay_out_columns(TableLayout *layout, const Tensor *tensors, size_t count, Error *err)
{
    const char **names;
    TRY(ARENA_NEW(&layout->body->arena, names, count, err));
    layout->max_rows = tensors[0].shape.sizes[0];
    for (size_t t = 0; t < count; t++) {
        names[t] = tensors[t].name;
        if (!is_column(&tensors[t]) || tensors[t].shape.sizes[0] != layout->max_rows)
            return fail(err, ERR_MALFORMED, "shape",
                        "the input \"%.*s\" must have the shape [%zu] or [%zu, 1], since each of "
                        "several inputs is a column of the same rows",
                        TEXT_EXCERPT(text_of(names[t])), layout->max_rows, layout->max_rows);
    }
    layout->header = (Names){names, count};
    layout->width = count;
    return true;
}

/* Reads the schema's columns, or else those of `optional` if it is not NULL. */
static bool read_columns(const Upload *upload, const InferRequest *request, const Schema *schema,
                         const Dictionary *const *known, const Schema *optional, Table **out,
                         Error *err)
{
    g_auto(UploadBody) body = {.text = upload->body,
                               .options = upload->options ? upload->options : &default_read_options,
                               .mapping = upload->mapping};
    TensorRows tensors = {request->inputs, request->input_count, known};
    TableLayout layout = {.body = &body, .kind = LAYOUT_TENSORS, .tensors = &tensors};
    TRY(holds_rows(request, schema) ? lay_out_rows(&layout, request->inputs, schema->names, err)
                                    : lay_out_columns(&layout, tensors.inputs, tensors.count, err));
    if (layout.max_rows > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    layout.min_width = layout.width;
    return optional ? layout_read_optional(&layout, optional, out, err)
                    : layout_read_as(&layout, schema, (Names){0}, out, NULL, err);
}

bool table_read_tensors(const Upload *upload, const InferRequest *request, const Schema *schema,
                        const Dictionary *const *known, Table **out, Error *err)
{
    return read_columns(upload, request, schema, known, NULL, out, err);
}

bool table_read_optional_tensors(const Upload *upload, const InferRequest *request,
                                 const Schema *schema, const Schema *optional, Table **out,
                                 Error *err)
{
    return read_columns(upload, request, schema, NULL, optional, out, err);
}

/* The decimal with the fewest digits that rounds to `value` in this type. */
static double shortest(double value, TensorType type)
{
    bool is_narrow = type != TENSOR_FP64 && value != trunc(value);
    for (int digits = 1; is_narrow && digits <= FLT_DECIMAL_DIG; digits++) {
        char text[NUMBER_TEXT_SIZE];
        double rounded;
        int length = g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (number_parse(text, (size_t)length, &rounded) && type_rounds_to(type, rounded, value))
            return rounded;
    }
    return value == 0 ? 0 : value; /* never -0 */
}

static Text shortest_spelling(JsonValue number, TensorType type, char storage[NUMBER_TEXT_SIZE])
{
    bool is_long = fabs(number.number) >= 0x1p53 && number.text.length > 0 &&
                   number.text.length < NUMBER_TEXT_SIZE;
    return is_long ? number.text
                   : (Text){storage, number_format(shortest(number.number, type), storage)};
}

/* Gives the element as it was typed if that is a known level. Otherwise gives its shortest
 * spelling, which a model matches to a level by value. `known` may be NULL. The result may point
 * into `storage`. */
static Text level_for(JsonValue element, TensorType type, const Dictionary *known,
                      char storage[NUMBER_TEXT_SIZE])
{
    if (known && element.text.length > 0 && dictionary_find(known, element.text) != NO_CODE)
        return element.text;
    if (element.type == JSON_NUMBER)
        return shortest_spelling(element, type, storage);
    return text_of(element.type == JSON_TRUE ? "true" : "false");
}

/* Python's clients turn each cell of a mixed table into a string, the missing ones too. */
static bool is_printed_missing(Text text, const Dictionary *known)
{
    return (text_equal(text, text_of("nan")) || text_equal(text, text_of("<NA>"))) &&
           (!known || dictionary_find(known, text) == NO_CODE);
}

static bool put_string(ColumnSink *sink, size_t row, Text text, const Dictionary *known, Error *err)
{
    if (!g_utf8_validate_len(text.bytes, text.length, NULL))
        return fail_at(err, ERR_INVALID, 0, sink->rule->name,
                       "a cell of \"%.*s\" is not UTF-8 text; encode it as UTF-8, with no NUL byte",
                       TEXT_EXCERPT(text_of(sink->rule->name)));
    return sink_put(sink, row, is_printed_missing(text, known) ? text_of("") : text, err);
}

static bool means_missing(const MissingWords *missing, TensorType type, double value)
{
    for (size_t i = 0; missing && i < missing->words.count; i++)
        if (type_rounds_to(type, missing->numbers[i], value))
            return true;
    return false;
}

static bool put_element(ColumnSink *sink, size_t row, JsonValue element, TensorType type,
                        const Dictionary *known, Error *err)
{
    if (element.type == JSON_STRING)
        return put_string(sink, row, element.text, known, err);
    double value = element.type == JSON_NUMBER ? element.number : element.type == JSON_TRUE;
    if (element.type == JSON_NULL || means_missing(sink->rule->notation.missing, type, value))
        return sink_put(sink, row, text_of(""), err);
    if (isinf(value))
        return sink_put(sink, row, text_of(value > 0 ? "inf" : "-inf"), err);
    if (sink->rule->mode == CELLS_AS_NUMBERS) {
        ((double *)sink->cells)[row] = value;
        return true;
    }
    char storage[NUMBER_TEXT_SIZE];
    return sink_put_number(sink, row, level_for(element, type, known, storage), value, err);
}

/* `sink_indices` starts at the tensor's first column. */
static bool fill_from(const TableLayout *layout, const Tensor *tensor, const uint32_t *sink_indices,
                      ColumnSink *sinks, Error *err)
{
    const Dictionary *const *known = layout->tensors->known;
    size_t width = layout->width / layout->tensors->count;
    double **plain;
    TRY(sinks_plain_cells(sinks, sink_indices, width, &layout->body->arena, &plain, err));
    g_auto(ElementIterator) elements = elements_of(tensor);
    const char *mark = elements.scanner.at;
    for (size_t row = 0; row < layout->max_rows; row++) {
        for (size_t c = 0; (c += elements_take_reals(&elements, plain + c, row)) < width; c++) {
            uint32_t sink = sink_indices[c];
            JsonValue element;
            TRY(elements_next(&elements, &element, err));
            if (sink != NO_CODE && !put_element(&sinks[sink], row, element, tensor->type,
                                                known ? known[sink] : NULL, err)) {
                error_reword(err, "row %zu: %s", row + 1, err->message);
                return false;
            }
        }
        TRY(body_release_behind(layout->body, &mark, elements.scanner.at, err));
    }
    return true;
}

bool tensor_scan_rows(const TableLayout *layout, RowScan *scan, Error *err)
{
    for (size_t t = 0; t < layout->tensors->count; t++)
        TRY(fill_from(layout, &layout->tensors->inputs[t], scan->sink_indices + t, scan->sinks,
                      err));
    scan->rows = layout->max_rows;
    return true;
}

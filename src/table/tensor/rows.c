/* Tensors as a grid of cells, which is then read as any other. */
#include "fitd/table/limits.h"
#include "levels.h"
#include "table/read/grid.h"
#include "table/schema_private.h"

struct TensorRows {
    const Tensor *inputs;
    size_t count;
    const Dictionary *const *known; /* for each slot */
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

static bool lay_out_rows(Grid *grid, const Tensor *tensor, Names features, Error *err)
{
    Extent shape = tensor->shape;
    bool is_one_row = shape.rank == 1 && features.count > 1;
    grid->most_rows = is_one_row ? 1 : shape.sizes[0];
    grid->width = is_one_row ? shape.sizes[0] : shape.sizes[1];
    if (grid->width == features.count)
        return true;
    g_autofree char *names = names_join(features);
    return fail(err, ERR_MALFORMED, "shape",
                "the input \"%.*s\" must have the shape [rows, %zu]; or send an input for each "
                "feature, by name: %s",
                TEXT_EXCERPT(text_of(tensor->name)), features.count, names);
}

static bool lay_out_columns(Grid *grid, const Tensor *tensors, size_t count, Error *err)
{
    const char **names;
    TRY(ARENA_NEW(&grid->body->arena, names, count, err));
    grid->most_rows = tensors[0].shape.sizes[0];
    for (size_t t = 0; t < count; t++) {
        names[t] = tensors[t].name;
        if (!is_column(&tensors[t]) || tensors[t].shape.sizes[0] != grid->most_rows)
            return fail(err, ERR_MALFORMED, "shape",
                        "the input \"%.*s\" must have the shape [%zu] or [%zu, 1], since each of "
                        "several inputs is a column of the same rows",
                        TEXT_EXCERPT(text_of(names[t])), grid->most_rows, grid->most_rows);
    }
    grid->header = (Names){names, count};
    grid->width = count;
    return true;
}

bool table_read_tensors(const Upload *upload, const InferRequest *request, const Schema *schema,
                        const Dictionary *const *known, Table **out, Error *err)
{
    g_auto(Body) body = {.text = upload->body,
                         .options = upload->options ? upload->options : &default_read_options,
                         .mapping = upload->mapping};
    TensorRows tensors = {request->inputs, request->input_count, known};
    Grid grid = {.body = &body, .form = GRID_TENSORS, .tensors = &tensors};
    TRY(holds_rows(request, schema) ? lay_out_rows(&grid, request->inputs, schema->names, err)
                                    : lay_out_columns(&grid, tensors.inputs, tensors.count, err));
    if (grid.most_rows > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    grid.least_width = grid.width;
    return grid_read_as(&grid, schema, (Names){0}, out, NULL, err);
}

/* Python's clients turn each cell of a mixed table into a string, the missing ones too. */
static bool is_printed_gap(Text text, const Dictionary *known)
{
    return (text_equal(text, text_of("nan")) || text_equal(text, text_of("<NA>"))) &&
           (!known || dictionary_find(known, text) == NO_CODE);
}

static bool put_string(Slot *slot, size_t row, Text text, const Dictionary *known, Error *err)
{
    if (!g_utf8_validate_len(text.bytes, text.length, NULL))
        return fail_at(err, ERR_INVALID, 0, slot->rule->name,
                       "a cell of \"%.*s\" is not UTF-8 text; encode it as UTF-8, with no NUL byte",
                       TEXT_EXCERPT(text_of(slot->rule->name)));
    return slot_put(slot, row, is_printed_gap(text, known) ? text_of("") : text, err);
}

static bool means_missing(const Missing *missing, TensorType type, double value)
{
    for (size_t i = 0; missing && i < missing->words.count; i++)
        if (type_rounds_to(type, missing->numbers[i], value))
            return true;
    return false;
}

static bool put_element(Slot *slot, size_t row, JsonValue element, TensorType type,
                        const Dictionary *known, Error *err)
{
    if (element.type == JSON_STRING)
        return put_string(slot, row, element.text, known, err);
    double value = element.type == JSON_NUMBER ? element.number : element.type == JSON_TRUE;
    if (element.type == JSON_NULL || means_missing(slot->rule->notation.missing, type, value))
        return slot_put(slot, row, text_of(""), err);
    if (isinf(value))
        return slot_put(slot, row, text_of(value > 0 ? "inf" : "-inf"), err);
    if (slot->rule->take == TAKE_NUMBERS) {
        ((double *)slot->cells)[row] = value;
        return true;
    }
    char room[NUMBER_TEXT_SIZE];
    return slot_put_number(slot, row, level_for(element, type, known, room), value, err);
}

/* `routes` has the slots of the tensor's own columns. */
static bool fill_from(const Grid *grid, const Tensor *tensor, const uint32_t *routes, Slot *slots,
                      Error *err)
{
    const Dictionary *const *known = grid->tensors->known;
    size_t width = grid->width / grid->tensors->count;
    double **plain;
    TRY(slots_plain_cells(slots, routes, width, &grid->body->arena, &plain, err));
    g_auto(Elements) elements = elements_of(tensor);
    const char *mark = elements.scanner.at;
    for (size_t row = 0; row < grid->most_rows; row++) {
        for (size_t c = 0; (c += elements_take_reals(&elements, plain + c, row)) < width; c++) {
            uint32_t slot = routes[c];
            JsonValue element;
            TRY(elements_next(&elements, &element, err));
            if (slot != NO_CODE &&
                !put_element(&slots[slot], row, element, tensor->type, known[slot], err)) {
                error_reword(err, "row %zu: %s", row + 1, err->message);
                return false;
            }
        }
        TRY(body_release_behind(grid->body, &mark, elements.scanner.at, err));
    }
    return true;
}

bool tensor_fill(const Grid *grid, Sheet *sheet, Error *err)
{
    for (size_t t = 0; t < grid->tensors->count; t++)
        TRY(fill_from(grid, &grid->tensors->inputs[t], sheet->routes + t, sheet->slots, err));
    sheet->rows = grid->most_rows;
    return true;
}

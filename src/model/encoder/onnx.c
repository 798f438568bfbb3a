/* Applies a fitted encoder in an ONNX graph, whose inputs are the schema's columns. */
#include "private.h"

static bool has_onnx_form(const Encoder *encoder, const EncoderPart *part)
{
    ColumnType type = schema_type(encoder->schema, part->source);
    if (type == COLUMN_NUMBER)
        return part->kind == PART_NUMBER || is_indicator(part->kind);
    return type == COLUMN_CATEGORY && part->kind == PART_CATEGORY;
}

static bool check_columns(const Encoder *encoder, Error *err)
{
    g_auto(Arena) arena = {0};
    Names sources = encoder->layout.sources;
    bool *is_refused;
    TRY(ARENA_NEW(&arena, is_refused, sources.count, err));
    for (size_t p = 0; p < encoder->n_parts; p++)
        is_refused[encoder->parts[p].source] |= !has_onnx_form(encoder, &encoder->parts[p]);

    g_auto(Buffer) refused = {0};
    size_t first = NOT_FOUND;
    for (size_t c = 0; c < sources.count; c++) {
        if (!is_refused[c])
            continue;
        TRY(buffer_printf(&refused, err, "%s%s", refused.length > 0 ? "," : "", sources.items[c]));
        first = MIN(first, c);
    }
    return first == NOT_FOUND ||
           fail_at(err, ERR_INVALID, 0, sources.items[first],
                   "an ONNX file can take only numbers and categories, and column \"%.*s\" has the "
                   "type %s; train with exclude=%s",
                   TEXT_EXCERPT(text_of(sources.items[first])),
                   column_type_names[schema_type(encoder->schema, first)], refused.bytes);
}

/* Present cells have the code 1, which is unseen unless the indicator has a level for them. */
static OnnxValue indicator_codes(OnnxGraph *g, OnnxValue numbers)
{
    return onnx_cast(g, ONNX(g, "Not", ONNX(g, "IsNaN", numbers)), ONNX_INT64);
}

static OnnxValue blank_zeros(OnnxGraph *g, OnnxValue numbers, double within)
{
    OnnxValue is_zero = ONNX(g, "LessOrEqual", ONNX(g, "Abs", numbers), onnx_number(g, within));
    return ONNX(g, "Where", is_zero, onnx_number(g, NAN), numbers);
}

bool encoder_onnx(const Encoder *encoder, OnnxGraph *g, OnnxFeatures *out)
{
    const Layout *layout = &encoder->layout;
    TRY(check_columns(encoder, g->err));
    for (size_t c = 0; c < layout->sources.count; c++)
        onnx_input(g, layout->sources.items[c],
                   schema_type(encoder->schema, c) == COLUMN_NUMBER ? ONNX_DOUBLE : ONNX_STRING);

    OnnxValue *parts;
    TRY(ONNX_NEW(g, parts, encoder->n_parts));
    for (size_t p = 0; p < encoder->n_parts; p++) {
        const EncoderPart *part = &encoder->parts[p];
        OnnxValue cells = layout->sources.items[part->source];
        parts[p] = part->kind == PART_NUMBER  ? cells
                   : is_indicator(part->kind) ? indicator_codes(g, cells)
                                              : levels_onnx(part, g, cells);
    }
    for (size_t j = 0; layout->missing_within && j < layout->n_numbers; j++)
        if (layout->missing_within[j] > 0)
            parts[j] = blank_zeros(g, parts[j], layout->missing_within[j]);
    *out = (OnnxFeatures){layout, .codes = parts + layout->n_numbers};
    if (layout->n_numbers > 0)
        out->numbers = onnx_node(g, "Concat", "axis", 1, parts, layout->n_numbers);
    return true;
}

#include "inference_outputs.h"

bool require_outputs(const Model *model, Error *err)
{
    return model_supports(model, CALL_TRANSFORM) || model_check_call(model, CALL_PREDICT, err);
}

static bool refuse_output(const Model *model, const char *name, Error *err)
{
    const char *offered[OUTPUT_KINDS];
    size_t count = 0;
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (model_has_output(model, kind))
            offered[count++] = output_names[kind];
    g_autofree char *list = names_join((Names){offered, count});
    bool needs_probability = model_estimator(model)->value_kind == VALUES_SCORES &&
                             g_str_equal(name, output_names[OUTPUT_PROBABILITIES]);
    return fail(err, ERR_INVALID, "outputs", "the model has no output \"%.*s\"; it offers %s%s",
                TEXT_EXCERPT(text_of(name)), list,
                needs_probability ? ", unless it is trained with probability=true" : "");
}

bool choose_outputs(const Model *model, const InferRequest *request, OutputTensors *out, Error *err)
{
    OutputTensors chosen = {0};
    bool named[OUTPUT_KINDS] = {0};
    TRY(require_outputs(model, err));
    for (size_t i = 0; i < request->output_count; i++) {
        const char *name = request->outputs[i].name;
        size_t kind = names_find((Names){output_names, OUTPUT_KINDS}, name);
        if (kind == NOT_FOUND || !model_has_output(model, kind))
            return refuse_output(model, name, err);
        if (named[kind])
            return fail(err, ERR_INVALID, "outputs", "\"%s\" is asked for twice; ask once", name);
        named[kind] = true;
        chosen.items[chosen.count++] = (OutputTensor){kind, request->outputs[i].binary};
    }
    for (OutputKind kind = 0; request->output_count == 0 && kind < OUTPUT_KINDS; kind++)
        if (model_has_output(model, kind))
            chosen.items[chosen.count++] = (OutputTensor){kind, request->binary};
    for (size_t i = 0; i < chosen.count; i++)
        chosen.has_binary |= chosen.items[i].binary;
    *out = chosen;
    return true;
}

static double number_at(const TensorFormat *format, const Prediction *prediction, size_t index)
{
    if (!format->labels)
        return prediction->outputs.values[index];
    uint32_t label = prediction->outputs.labels[index];
    return format->numbers ? format->numbers[label] : label;
}

static Text text_at(const TensorFormat *format, const Prediction *prediction, size_t index)
{
    return text_of(format->classes.items[prediction->outputs.labels[index]]);
}

static size_t binary_size(const TensorFormat *format, const Prediction *prediction)
{
    if (format->type == TENSOR_BOOL)
        return prediction->rows;
    if (format->type != TENSOR_BYTES)
        return prediction->rows * format->width * sizeof(uint64_t);
    size_t size = 0;
    for (size_t row = 0; row < prediction->rows; row++)
        size += sizeof(uint32_t) + text_at(format, prediction, row).length;
    return size;
}

void write_as_parameter(Writer *out, const char *key, const Writer *json)
{
    out->failed |= json->failed;
    write_text(out, key, buffer_text(&json->buffer));
}

/* If `prediction` is NULL, writes only the output's metadata, with -1 for the number of rows. */
static void write_output(const Model *model, const Prediction *prediction, OutputTensor output,
                         Writer *out)
{
    TensorFormat format = model_output_format(model, output.kind);
    write_object(out, NULL);
    write_string(out, "name", output_names[output.kind]);
    write_string(out, "datatype", tensor_type_names[format.type]);
    double shape[] = {prediction ? (double)prediction->rows : -1, (double)format.width};
    write_numbers(out, "shape", shape, G_N_ELEMENTS(shape));
    if (output.binary || output.kind == OUTPUT_PROBABILITIES) {
        write_object(out, "parameters");
        if (output.kind == OUTPUT_PROBABILITIES) {
            g_auto(Writer) classes = {0};
            model_write_classes(model, &classes, NULL);
            write_as_parameter(out, "classes", &classes);
        }
        if (prediction && output.binary)
            write_count(out, "binary_data_size", binary_size(&format, prediction));
        write_end(out);
    }
    if (prediction && !output.binary) {
        write_array(out, "data");
        for (size_t i = 0; i < prediction->rows * format.width; i++) {
            if (format.type == TENSOR_BYTES)
                write_text(out, NULL, text_at(&format, prediction, i));
            else if (format.type == TENSOR_BOOL)
                write_bool(out, NULL, number_at(&format, prediction, i) != 0);
            else
                write_number(out, NULL, number_at(&format, prediction, i));
        }
        write_end(out);
    }
    write_end(out);
}

void describe_outputs(const Model *model, Writer *out)
{
    write_array(out, "outputs");
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (model_has_output(model, kind))
            write_output(model, NULL, (OutputTensor){.kind = kind}, out);
    write_end(out);
}

void write_outputs(const Model *model, const Prediction *prediction, const OutputTensors *outputs,
                   Writer *out)
{
    write_array(out, "outputs");
    for (size_t i = 0; i < outputs->count; i++)
        write_output(model, prediction, outputs->items[i], out);
    write_end(out);
}

static bool append_element(const TensorFormat *format, const Prediction *prediction, size_t index,
                           Buffer *out, Error *err)
{
    if (format->type == TENSOR_BYTES) {
        Text text = text_at(format, prediction, index);
        uint32_t length = GUINT32_TO_LE((uint32_t)text.length);
        return buffer_append(out, &length, sizeof length, err) &&
               buffer_append(out, text.bytes, text.length, err);
    }
    double number = number_at(format, prediction, index);
    if (format->type == TENSOR_BOOL)
        return buffer_append(out, &(uint8_t){number != 0}, 1, err);
    uint64_t bits;
    if (format->type == TENSOR_INT64)
        bits = (uint64_t)(int64_t)number;
    else
        memcpy(&bits, &number, sizeof bits);
    bits = GUINT64_TO_LE(bits);
    return buffer_append(out, &bits, sizeof bits, err);
}

bool append_binary_outputs(const Model *model, const Prediction *prediction,
                           const OutputTensors *outputs, Buffer *out, Error *err)
{
    for (size_t i = 0; i < outputs->count; i++) {
        if (!outputs->items[i].binary)
            continue;
        TensorFormat format = model_output_format(model, outputs->items[i].kind);
        TRY(buffer_reserve(out, binary_size(&format, prediction), err));
        for (size_t index = 0; index < prediction->rows * format.width; index++)
            TRY(append_element(&format, prediction, index, out, err));
    }
    return true;
}

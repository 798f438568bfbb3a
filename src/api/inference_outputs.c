#include "inference_outputs.h"

static const char *const output_names[OUTPUT_KINDS] = {"predict", "predict_proba", "transform"};

static bool offers(const Model *model, OutputKind kind)
{
    const Estimator *estimator = model_estimator(model);
    if (kind == OUTPUT_PROBABILITIES)
        return estimator->value_kind == VALUES_PROBABILITIES;
    return model_serves(model, kind == OUTPUT_PREDICT ? USE_PREDICT : USE_TRANSFORM);
}

bool require_outputs(const Model *model, Error *err)
{
    return model_serves(model, USE_TRANSFORM) || model_allows(model, USE_PREDICT, err);
}

static bool refuse_output(const Model *model, const char *name, Error *err)
{
    const char *offered[OUTPUT_KINDS];
    size_t count = 0;
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (offers(model, kind))
            offered[count++] = output_names[kind];
    g_autofree char *list = names_join((Names){offered, count});
    bool could = model_estimator(model)->value_kind == VALUES_SCORES &&
                 g_str_equal(name, output_names[OUTPUT_PROBABILITIES]);
    return fail(err, ERR_INVALID, "outputs", "the model has no output \"%.*s\"; it offers %s%s",
                TEXT_EXCERPT(text_of(name)), list,
                could ? ", unless it is trained with probability=true" : "");
}

bool choose_outputs(const Model *model, const InferRequest *request, OutputTensors *out, Error *err)
{
    OutputTensors chosen = {0};
    bool named[OUTPUT_KINDS] = {0};
    TRY(require_outputs(model, err));
    for (size_t i = 0; i < request->output_count; i++) {
        const char *name = request->outputs[i].name;
        size_t kind = names_find((Names){output_names, OUTPUT_KINDS}, name);
        if (kind == NOT_FOUND || !offers(model, kind))
            return refuse_output(model, name, err);
        if (named[kind])
            return fail(err, ERR_INVALID, "outputs", "\"%s\" is asked for twice; ask once", name);
        named[kind] = true;
        chosen.items[chosen.count++] = (OutputTensor){kind, request->outputs[i].binary};
    }
    for (OutputKind kind = 0; request->output_count == 0 && kind < OUTPUT_KINDS; kind++)
        if (offers(model, kind))
            chosen.items[chosen.count++] = (OutputTensor){kind, request->binary};
    *out = chosen;
    return true;
}

/* How an output's elements are found in a prediction. */
typedef struct {
    TensorType type;
    size_t width;
    bool labels;           /* classes or clusters, and not the prediction's values */
    Names classes;         /* what the labels stand for in BYTES */
    const double *numbers; /* what they stand for otherwise; NULL for themselves */
} Form;

static bool are_whole(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != trunc(numbers[i]) || fabs(numbers[i]) > 0x1p53)
            return false;
    return true;
}

static Form form_of(const Model *model, OutputKind kind)
{
    const Estimator *estimator = model_estimator(model);
    if (kind != OUTPUT_PREDICT || estimator->value_kind == VALUES_TARGET)
        return (Form){.type = TENSOR_FP64, .width = estimator->outputs};
    Form form = {TENSOR_INT64, 1, true, estimator->shape.classes, model_class_numbers(model)};
    if (model_has_boolean_classes(model))
        form.type = TENSOR_BOOL;
    else if (form.classes.count > 0 && !form.numbers)
        form.type = TENSOR_BYTES;
    else if (!are_whole(form.numbers, form.classes.count))
        form.type = TENSOR_FP64;
    return form;
}

static double number_at(const Form *form, const Prediction *prediction, size_t index)
{
    if (!form->labels)
        return prediction->outputs.values[index];
    uint32_t label = prediction->outputs.labels[index];
    return form->numbers ? form->numbers[label] : label;
}

static Text text_at(const Form *form, const Prediction *prediction, size_t index)
{
    return text_of(form->classes.items[prediction->outputs.labels[index]]);
}

static size_t binary_size(const Form *form, const Prediction *prediction)
{
    if (form->type == TENSOR_BOOL)
        return prediction->rows;
    if (form->type != TENSOR_BYTES)
        return prediction->rows * form->width * sizeof(uint64_t);
    size_t size = 0;
    for (size_t row = 0; row < prediction->rows; row++)
        size += sizeof(uint32_t) + text_at(form, prediction, row).length;
    return size;
}

void write_as_parameter(Writer *out, const char *key, const Writer *json)
{
    out->failed |= json->failed;
    write_text(out, key, buffer_text(&json->buffer));
}

static void write_classes_parameter(const Model *model, Writer *out)
{
    g_auto(Writer) json = {0};
    model_write_classes(model, &json, NULL);
    write_as_parameter(out, "classes", &json);
}

/* With no prediction, it is described for any number of rows. */
static void write_output(const Model *model, const Prediction *prediction, OutputTensor output,
                         Writer *out)
{
    Form form = form_of(model, output.kind);
    write_object(out, NULL);
    write_string(out, "name", output_names[output.kind]);
    write_string(out, "datatype", tensor_type_names[form.type]);
    double shape[] = {prediction ? (double)prediction->rows : -1, (double)form.width};
    write_numbers(out, "shape", shape, G_N_ELEMENTS(shape));
    if (output.binary || output.kind == OUTPUT_PROBABILITIES) {
        write_object(out, "parameters");
        if (output.kind == OUTPUT_PROBABILITIES)
            write_classes_parameter(model, out);
        if (prediction && output.binary)
            write_count(out, "binary_data_size", binary_size(&form, prediction));
        write_end(out);
    }
    if (prediction && !output.binary) {
        write_array(out, "data");
        for (size_t i = 0; i < prediction->rows * form.width; i++) {
            if (form.type == TENSOR_BYTES)
                write_text(out, NULL, text_at(&form, prediction, i));
            else if (form.type == TENSOR_BOOL)
                write_bool(out, NULL, number_at(&form, prediction, i) != 0);
            else
                write_number(out, NULL, number_at(&form, prediction, i));
        }
        write_end(out);
    }
    write_end(out);
}

void describe_outputs(const Model *model, Writer *out)
{
    write_array(out, "outputs");
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (offers(model, kind))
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

static bool append_element(const Form *form, const Prediction *prediction, size_t index,
                           Buffer *out, Error *err)
{
    if (form->type == TENSOR_BYTES) {
        Text text = text_at(form, prediction, index);
        uint32_t length = GUINT32_TO_LE((uint32_t)text.length);
        return buffer_append(out, &length, sizeof length, err) &&
               buffer_append(out, text.bytes, text.length, err);
    }
    double number = number_at(form, prediction, index);
    if (form->type == TENSOR_BOOL)
        return buffer_append(out, &(uint8_t){number != 0}, 1, err);
    uint64_t bits;
    if (form->type == TENSOR_INT64)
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
        Form form = form_of(model, outputs->items[i].kind);
        TRY(buffer_reserve(out, binary_size(&form, prediction), err));
        for (size_t index = 0; index < prediction->rows * form.width; index++)
            TRY(append_element(&form, prediction, index, out, err));
    }
    return true;
}

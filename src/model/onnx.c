/* Writes a model's pipeline as an ONNX file: its encoder, its estimator and its decision. */
#include "fitd/model/output_tensors.h"
#include "model_private.h"

/* An SVM's scores are an output too, as nothing else would give them. */
static bool file_has_output(const Model *model, OutputKind kind)
{
    return model_has_output(model, kind) ||
           (kind == OUTPUT_SCORES && model->pipeline.estimator.value_kind == VALUES_SCORES);
}

/* All the tensors of a graph share one set of names. */
static bool check_names(const Model *model, Error *err)
{
    Names columns = schema_names(model_schema(model));
    for (size_t c = 0; c < columns.count; c++) {
        const char *name = columns.items[c];
        size_t kind = names_find((Names){output_names, OUTPUT_KINDS}, name);
        if (!*name || g_str_has_prefix(name, ONNX_PRIVATE_PREFIX) ||
            (kind != NOT_FOUND && file_has_output(model, kind)))
            return fail_at(err, ERR_INVALID, 0, name,
                           "column \"%.*s\" has a name that the ONNX file needs for another "
                           "tensor; rename or exclude the column, and train again",
                           TEXT_EXCERPT(text_of(name)));
    }
    return true;
}

static OnnxType onnx_type_of(TensorType type)
{
    return type == TENSOR_BYTES   ? ONNX_STRING
           : type == TENSOR_BOOL  ? ONNX_BOOL
           : type == TENSOR_INT64 ? ONNX_INT64
                                  : ONNX_DOUBLE;
}

static OnnxValue spell_labels(OnnxGraph *g, const TensorFormat *format, OnnxValue labels)
{
    Names classes = format->classes;
    if (format->type == TENSOR_BYTES)
        return ONNX(g, "Gather", ONNX_CONSTANT(g, ONNX_STRING, classes.items, classes.count),
                    labels);
    if (format->numbers)
        labels = ONNX(g, "Gather", ONNX_DOUBLES(g, format->numbers, classes.count), labels);
    return onnx_cast(g, labels, onnx_type_of(format->type));
}

static void add_outputs(const Model *model, OnnxGraph *g, OnnxOutputs outputs)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        if (!file_has_output(model, kind))
            continue;
        TensorFormat format = model_output_format(model, kind);
        onnx_output(g, output_names[kind], onnx_type_of(format.type), format.width,
                    format.labels ? spell_labels(g, &format, outputs.labels) : outputs.values);
    }
}

static bool add_classes(const Model *model, OnnxGraph *g)
{
    g_auto(Writer) json = {0};
    model_write_classes(model, &json, NULL);
    TRY(!g->failed && writer_finish(&json, g->err));
    const char *classes = arena_text(&g->arena, buffer_text(&json.buffer), g->err);
    TRY(classes);
    onnx_metadata(g, "classes", classes);
    return true;
}

bool model_write_onnx(const Model *model, Buffer *file, Error *err)
{
    const Pipeline *pipeline = &model->pipeline;
    if (!pipeline->algorithm->onnx)
        return fail(err, ERR_INVALID, "format",
                    "ONNX cannot express a model of %s; leave out format to export fitd's own file",
                    pipeline->algorithm->name);
    g_auto(OnnxGraph) g = {.err = err};
    OnnxFeatures x;
    TRY(check_names(model, err) && encoder_onnx(pipeline->encoder, &g, &x));
    OnnxOutputs outputs = pipeline->algorithm->onnx(&pipeline->estimator, &g, &x);
    if (task_properties[model_task(model)].has_classes) {
        outputs = decision_onnx(&pipeline->decision, &g, outputs, pipeline->estimator.outputs);
        TRY(add_classes(model, &g));
    }
    add_outputs(model, &g, outputs);
    return onnx_finish(&g, file);
}

/* The messages of onnx.proto. They all live in the graph's arena, and protobuf-c packs them. */
#include "fitd/algo/onnx_graph.h"

#include <onnx.pb-c.h>

enum { IR_VERSION = 8, OPERATOR_SET = 18, ML_OPERATOR_SET = 3 };
enum { MAX_FILE_BYTES = INT32_MAX /* protobuf's readers take no more */ };

#define ML_DOMAIN "ai.onnx.ml"

void onnx_graph_clear(OnnxGraph *g)
{
    buffer_clear(&g->nodes);
    buffer_clear(&g->constants);
    buffer_clear(&g->inputs);
    buffer_clear(&g->outputs);
    buffer_clear(&g->metadata);
    arena_clear(&g->arena);
}

void *onnx_alloc(OnnxGraph *g, size_t count, size_t size)
{
    void *memory = g->failed ? NULL : arena_alloc(&g->arena, count, size, g->err);
    g->failed = !memory;
    return memory;
}

static void *copy_of(OnnxGraph *g, const void *items, size_t count, size_t size)
{
    void *copy = onnx_alloc(g, count, size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

/* A message with its defaults, which is added to `list` unless that is NULL. */
static void *new_message(OnnxGraph *g, const ProtobufCMessageDescriptor *kind, Buffer *list)
{
    void *message = onnx_alloc(g, 1, kind->sizeof_message);
    if (!message)
        return NULL;
    protobuf_c_message_init(kind, message);
    g->failed = list && !buffer_append(list, (const void *)&message, sizeof message, g->err);
    return g->failed ? NULL : message;
}

static char *new_name(OnnxGraph *g)
{
    char name[32];
    int length = g_snprintf(name, sizeof name, ONNX_PRIVATE_PREFIX "%zu", g->n_values++);
    return copy_of(g, name, (size_t)length + 1, 1);
}

static ProtobufCBinaryData *binary_strings(OnnxGraph *g, const char *const *strings, size_t count)
{
    ProtobufCBinaryData *items = onnx_alloc(g, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = (ProtobufCBinaryData){strlen(strings[i]), (uint8_t *)strings[i]};
    return items;
}

OnnxValue onnx_constant(OnnxGraph *g, OnnxType type, const void *items, const size_t *dimensions,
                        size_t rank)
{
    Onnx__TensorProto *tensor = new_message(g, &onnx__tensor_proto__descriptor, &g->constants);
    if (!tensor || !ONNX_NEW(g, tensor->dims, rank))
        return NULL;
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        tensor->dims[tensor->n_dims++] = (int64_t)dimensions[axis];
        count *= dimensions[axis];
    }
    tensor->has_data_type = true;
    tensor->data_type = type;
    if (type == ONNX_DOUBLE) {
        tensor->n_double_data = count;
        tensor->double_data = (double *)items;
    } else if (type == ONNX_INT64) {
        tensor->n_int64_data = count;
        tensor->int64_data = (int64_t *)items;
    } else if (type == ONNX_STRING) {
        tensor->n_string_data = count;
        tensor->string_data = binary_strings(g, items, count);
    } else {
        tensor->n_int32_data = count;
        tensor->int32_data = (int32_t *)items;
    }
    return tensor->name = new_name(g);
}

OnnxValue onnx_number(OnnxGraph *g, double number)
{
    return onnx_constant(g, ONNX_DOUBLE, copy_of(g, &number, 1, sizeof number), NULL, 0);
}

OnnxValue onnx_integer(OnnxGraph *g, int64_t integer)
{
    return onnx_constant(g, ONNX_INT64, copy_of(g, &integer, 1, sizeof integer), NULL, 0);
}

OnnxValue onnx_integers(OnnxGraph *g, const int64_t *items, size_t count)
{
    return ONNX_CONSTANT(g, ONNX_INT64, copy_of(g, items, count, sizeof *items), count);
}

static Onnx__NodeProto *new_node(OnnxGraph *g, const char *op, const OnnxValue *inputs,
                                 size_t count, OnnxValue output)
{
    enum { MAX_ATTRIBUTES = 3 };
    Onnx__NodeProto *node = new_message(g, &onnx__node_proto__descriptor, &g->nodes);
    if (!node)
        return NULL;
    node->op_type = (char *)op;
    node->n_input = count;
    node->input = copy_of(g, inputs, count, sizeof *inputs);
    node->n_output = 1;
    node->output = copy_of(g, &output, 1, sizeof output);
    node->attribute = onnx_alloc(g, MAX_ATTRIBUTES, sizeof(void *));
    return g->failed ? NULL : node;
}

/* The caller sets the member that holds a value of this type. */
static Onnx__AttributeProto *add_attribute(OnnxGraph *g, Onnx__NodeProto *node, const char *name,
                                           Onnx__AttributeProto__AttributeType type)
{
    Onnx__AttributeProto *attribute = new_message(g, &onnx__attribute_proto__descriptor, NULL);
    if (!node || !attribute)
        return NULL;
    attribute->name = (char *)name;
    attribute->has_type = true;
    attribute->type = type;
    return node->attribute[node->n_attribute++] = attribute;
}

static void add_integer(OnnxGraph *g, Onnx__NodeProto *node, const char *name, int64_t setting)
{
    Onnx__AttributeProto *attribute =
        add_attribute(g, node, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
    if (attribute) {
        attribute->has_i = true;
        attribute->i = setting;
    }
}

OnnxValue onnx_node(OnnxGraph *g, const char *op, const char *attribute, int64_t setting,
                    const OnnxValue *inputs, size_t count)
{
    OnnxValue output = new_name(g);
    Onnx__NodeProto *node = new_node(g, op, inputs, count, output);
    if (attribute)
        add_integer(g, node, attribute, setting);
    return g->failed ? NULL : output;
}

OnnxValue onnx_encode_strings(OnnxGraph *g, OnnxValue strings, Names keys, const int64_t *codes,
                              int64_t other)
{
    OnnxValue output = new_name(g);
    Onnx__NodeProto *node = new_node(g, "LabelEncoder", &strings, 1, output);
    Onnx__AttributeProto *from =
        add_attribute(g, node, "keys_strings", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS);
    Onnx__AttributeProto *to =
        add_attribute(g, node, "values_int64s", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
    if (!node || !from || !to)
        return NULL;
    node->domain = ML_DOMAIN;
    from->n_strings = to->n_ints = keys.count;
    from->strings = binary_strings(g, keys.items, keys.count);
    to->ints = (int64_t *)codes;
    add_integer(g, node, "default_int64", other);
    return g->failed ? NULL : output;
}

/* The messages that give a matrix's type and shape. */
typedef struct {
    Onnx__TypeProto type;
    Onnx__TypeProto__Tensor tensor;
    Onnx__TensorShapeProto shape;
    Onnx__TensorShapeProto__Dimension rows, columns, *dimensions[2];
} MatrixMessages;

static void declare(OnnxGraph *g, Buffer *list, const char *name, OnnxType type, size_t width)
{
    Onnx__ValueInfoProto *info = new_message(g, &onnx__value_info_proto__descriptor, list);
    MatrixMessages *matrix;
    if (!info || !ONNX_NEW(g, matrix, 1))
        return;
    *matrix = (MatrixMessages){ONNX__TYPE_PROTO__INIT,
                               ONNX__TYPE_PROTO__TENSOR__INIT,
                               ONNX__TENSOR_SHAPE_PROTO__INIT,
                               ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT,
                               ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT,
                               {&matrix->rows, &matrix->columns}};
    matrix->rows.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    matrix->rows.dim_param = "N";
    matrix->columns.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    matrix->columns.dim_value = (int64_t)width;
    matrix->shape.n_dim = G_N_ELEMENTS(matrix->dimensions);
    matrix->shape.dim = matrix->dimensions;
    matrix->tensor.has_elem_type = true;
    matrix->tensor.elem_type = type;
    matrix->tensor.shape = &matrix->shape;
    matrix->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    matrix->type.tensor_type = &matrix->tensor;
    info->name = (char *)name;
    info->type = &matrix->type;
}

OnnxValue onnx_input(OnnxGraph *g, const char *name, OnnxType type)
{
    declare(g, &g->inputs, name, type, 1);
    return g->failed ? NULL : name;
}

void onnx_output(OnnxGraph *g, const char *name, OnnxType type, size_t width, OnnxValue value)
{
    new_node(g, "Identity", &value, 1, name);
    declare(g, &g->outputs, name, type, width);
}

void onnx_metadata(OnnxGraph *g, const char *key, const char *value)
{
    Onnx__StringStringEntryProto *entry =
        new_message(g, &onnx__string_string_entry_proto__descriptor, &g->metadata);
    if (entry) {
        entry->key = (char *)key;
        entry->value = (char *)value;
    }
}

/* Sets a repeated field to a list of messages. */
#define SET_MESSAGES(message, field, list)                                                         \
    ((message).n_##field = (list).length / sizeof(void *), (message).field = (void *)(list).bytes)

bool onnx_finish(OnnxGraph *g, Buffer *file)
{
    TRY(!g->failed);
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = "fitd";
    SET_MESSAGES(graph, node, g->nodes);
    SET_MESSAGES(graph, initializer, g->constants);
    SET_MESSAGES(graph, input, g->inputs);
    SET_MESSAGES(graph, output, g->outputs);

    Onnx__OperatorSetIdProto core = ONNX__OPERATOR_SET_ID_PROTO__INIT, ml = core;
    core.has_version = ml.has_version = true;
    core.domain = "";
    core.version = OPERATOR_SET;
    ml.domain = ML_DOMAIN;
    ml.version = ML_OPERATOR_SET;
    Onnx__OperatorSetIdProto *sets[] = {&core, &ml};

    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.n_opset_import = G_N_ELEMENTS(sets);
    model.opset_import = sets;
    model.producer_name = "fitd";
    model.producer_version = FITD_VERSION;
    model.graph = &graph;
    SET_MESSAGES(model, metadata_props, g->metadata);

    size_t bytes = onnx__model_proto__get_packed_size(&model);
    if (bytes > MAX_FILE_BYTES)
        return fail(g->err, ERR_INVALID, "format",
                    "the file would have %zu MiB, and an ONNX file must be under 2048 MiB; train a "
                    "smaller model, with fewer trees or rows",
                    bytes >> 20);
    TRY(buffer_reserve(file, bytes, g->err));
    file->length += onnx__model_proto__pack(&model, (uint8_t *)file->bytes + file->length);
    return true;
}

/* Parses an inference request. The request holds the rows and may be large, so it is scanned and
 * never made into a tree. */
#include "elements.h"
#include "fitd/table/limits.h"

#define NAMES_OF(array) ((Names){array, G_N_ELEMENTS(array)})

enum { MAX_OUTPUTS = 16, DONE = -1 };

typedef struct {
    JsonScanner scanner;
    Arena *arena;
    Text binary; /* the binary data that no input has claimed yet */
    bool has_length;
    Buffer inputs;
    RequestedOutput *outputs;
    size_t output_count;
    bool has_own_format[MAX_OUTPUTS];
} InferParser;

static void parser_clear(InferParser *parser)
{
    json_scanner_clear(&parser->scanner);
    buffer_clear(&parser->inputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InferParser, parser_clear)

/* An iterator over the members of an open object. */
typedef struct {
    const char *owner; /* what error messages call the object */
    Names keys;
    bool ignores_others;
    unsigned seen; /* a bit for each key */
    int key;       /* the current one, or DONE */
    JsonValue value;
} MemberIterator;

static bool refuse_key(const MemberIterator *members, Text key, Error *err)
{
    g_autofree char *name = g_strndup(key.bytes, (size_t)text_excerpt_length(key));
    g_autofree char *known = names_join(members->keys);
    return fail(err, ERR_UNKNOWN_PARAMETER, name,
                "\"%s\" is not supported in %s, which may have only %s; leave it out", name,
                members->owner, known);
}

/* Begins the value of the next member. Null is how some clients leave one out. */
static bool next_member(InferParser *parser, MemberIterator *members, Error *err)
{
    size_t index;
    members->key = DONE;
    for (;;) {
        Text key;
        bool more;
        TRY(json_next_member(&parser->scanner, &more, &key, err));
        if (!more)
            return true;
        TRY(json_value(&parser->scanner, &members->value, err));
        if (members->value.type == JSON_NULL)
            continue;
        index = names_find_text(members->keys, key);
        if (index != NOT_FOUND)
            break;
        if (!members->ignores_others)
            return refuse_key(members, key, err);
        TRY(json_skip(&parser->scanner, members->value.type, err));
    }
    if (members->seen >> index & 1)
        return fail(err, ERR_MALFORMED, members->keys.items[index],
                    "\"%s\" is in %s twice; give it once", members->keys.items[index],
                    members->owner);
    members->seen |= 1U << index;
    members->key = (int)index;
    return true;
}

static bool expect(const MemberIterator *members, bool holds, const char *wanted, Error *err)
{
    const char *key = members->keys.items[members->key];
    return holds ||
           fail(err, ERR_MALFORMED, key, "\"%s\" in %s must be %s", key, members->owner, wanted);
}

static bool require(const MemberIterator *members, int key, Error *err)
{
    return members->seen >> key & 1 ||
           fail(err, ERR_MALFORMED, members->keys.items[key], "%s lacks \"%s\"; add it",
                members->owner, members->keys.items[key]);
}

static bool read_string(InferParser *parser, const MemberIterator *members, const char **out,
                        Error *err)
{
    TRY(expect(members, members->value.type == JSON_STRING, "a string", err));
    *out = arena_text(parser->arena, members->value.text, err);
    return *out != NULL;
}

/* A size too large for any body becomes SIZE_MAX. */
static bool as_size(JsonValue value, size_t *out)
{
    if (value.type != JSON_NUMBER || value.number < 0 || value.number != trunc(value.number))
        return false;
    *out = value.number < 0x1p53 ? (size_t)value.number : SIZE_MAX;
    return true;
}

/* The parameters that have a meaning in each place. The first in each list is about binary data.
 * The others belong to extensions that we lack, which are refused because ignoring them would give
 * wrong results. */
static const char *const request_parameters[] = {"binary_data_output", "content_type"};
static const char *const input_parameters[] = {"binary_data_size", "content_type",
                                               "shared_memory_region"};
static const char *const output_parameters[] = {"binary_data", "content_type",
                                                "shared_memory_region", "classification"};

static bool check_extension(const char *name, JsonValue value, Error *err)
{
    if (g_str_equal(name, "content_type"))
        return !text_equal(value.text, text_of("base64")) ||
               fail(err, ERR_INVALID, name, "base64 is not decoded; send the text itself");
    bool is_off = value.type == JSON_NUMBER && value.number == 0;
    return is_off ||
           fail(err, ERR_UNKNOWN_PARAMETER, name,
                "the extension that \"%s\" asks for is not supported; leave it out", name);
}

/* Finds the value of the first of `keys`, or null. Unknown parameters are ignored. */
static bool read_parameters(InferParser *parser, const MemberIterator *parent, Names keys,
                            JsonType type, JsonValue *out, Error *err)
{
    MemberIterator members = {.owner = "these parameters", .keys = keys, .ignores_others = true};
    TRY(expect(parent, parent->value.type == JSON_OBJECT, "an object", err));
    for (;;) {
        TRY(next_member(parser, &members, err));
        if (members.key == DONE)
            return true;
        JsonValue value = members.value;
        if (members.key == 0) {
            TRY(expect(&members, (value.type == JSON_FALSE ? JSON_TRUE : value.type) == type,
                       type == JSON_NUMBER ? "a count of bytes" : "true or false", err));
            *out = value;
        } else {
            TRY(check_extension(keys.items[members.key], value, err));
        }
        TRY(json_skip(&parser->scanner, value.type, err));
    }
}

static bool read_datatype(const MemberIterator *members, TensorType *out, Error *err)
{
    size_t type = names_find_text(NAMES_OF(tensor_type_names), members->value.text);
    *out = (TensorType)type;
    if (type != NOT_FOUND)
        return true;
    g_autofree char *known = names_join(NAMES_OF(tensor_type_names));
    return fail(err, ERR_MALFORMED, "datatype", "the datatype \"%.*s\" is not one of %s",
                TEXT_EXCERPT(members->value.text), known);
}

static bool read_shape(InferParser *parser, const MemberIterator *members, TensorShape *out,
                       Error *err)
{
    const char *wanted = "[rows, features] or [rows], in whole numbers from 0";
    TensorShape shape = {0, {1, 1}};
    TRY(expect(members, members->value.type == JSON_ARRAY, wanted, err));
    for (bool more;; shape.rank++) {
        JsonValue size;
        TRY(json_next_item(&parser->scanner, &more, err));
        if (!more)
            break;
        TRY(json_value(&parser->scanner, &size, err));
        TRY(expect(members, shape.rank < MAX_DIMENSIONS && as_size(size, &shape.sizes[shape.rank]),
                   wanted, err));
    }
    *out = shape;
    return true;
}

static bool read_data(InferParser *parser, const MemberIterator *members, Text *data,
                      TensorShape *found, Error *err)
{
    const char *bracket = members->value.text.bytes;
    TRY(expect(members, members->value.type == JSON_ARRAY, "a list", err));
    TRY(elements_measure(&parser->scanner, found, err));
    *data = (Text){bracket, (size_t)(parser->scanner.at - bracket)};
    return true;
}

#define refuse_input(err, tensor, field, format, ...)                                              \
    fail(err, ERR_MALFORMED, field, "the input \"%.*s\" " format,                                  \
         TEXT_EXCERPT(text_of((tensor)->name)), ##__VA_ARGS__)

static bool check_json_data(const Tensor *tensor, TensorShape found, Error *err)
{
    if (shape_count(found) != shape_count(tensor->shape))
        return refuse_input(err, tensor, "shape",
                            "has %zu elements in its data, which is not the product of its shape; "
                            "correct one or the other",
                            shape_count(found));
    return found.rank == 1 || found.sizes[0] == tensor->shape.sizes[0] ||
           refuse_input(err, tensor, "shape",
                        "has data nested as [%zu, %zu], unlike its shape; correct one or the other",
                        found.sizes[0], found.sizes[1]);
}

static bool take_binary_data(InferParser *parser, Tensor *tensor, JsonValue stated, Error *err)
{
    size_t size;
    if (tensor->data.bytes)
        return refuse_input(err, tensor, "data", "has both data and binary_data_size; give one");
    if (!parser->has_length)
        return refuse_input(
            err, tensor, NULL,
            "is binary, so give the length of the JSON in the header " JSON_LENGTH_HEADER);
    if (!as_size(stated, &size) || size > parser->binary.length)
        return refuse_input(err, tensor, "binary_data_size",
                            "has a binary_data_size of %.*s, but the body has %zu bytes left; "
                            "correct it, or " JSON_LENGTH_HEADER,
                            TEXT_EXCERPT(stated.text), parser->binary.length);
    tensor->binary = true;
    tensor->data = (Text){parser->binary.bytes, size};
    parser->binary = (Text){parser->binary.bytes + size, parser->binary.length - size};
    return binary_size_matches(tensor) ||
           refuse_input(err, tensor, "shape",
                        "has %zu bytes, which are not the %s elements that its shape calls for; "
                        "correct the shape, the datatype or the data",
                        size, tensor_type_names[tensor->type]);
}

static bool read_input(InferParser *parser, Error *err)
{
    enum { NAME, SHAPE, DATATYPE, DATA, PARAMETERS };
    static const char *const keys[] = {"name", "shape", "datatype", "data", "parameters"};
    MemberIterator members = {.owner = "an input", .keys = NAMES_OF(keys)};
    Tensor tensor = {.name = ""};
    TensorShape found = {0};
    JsonValue size = {.type = JSON_NULL};
    if (parser->inputs.length == TABLE_MAX_COLUMNS * sizeof tensor)
        return fail(err, ERR_TOO_LARGE, "inputs", "there are more than the limit of %d inputs",
                    TABLE_MAX_COLUMNS);
    do {
        TRY(next_member(parser, &members, err));
        if (members.key == NAME)
            TRY(read_string(parser, &members, &tensor.name, err));
        else if (members.key == SHAPE)
            TRY(read_shape(parser, &members, &tensor.shape, err));
        else if (members.key == DATATYPE)
            TRY(read_datatype(&members, &tensor.type, err));
        else if (members.key == DATA)
            TRY(read_data(parser, &members, &tensor.data, &found, err));
        else if (members.key == PARAMETERS)
            TRY(read_parameters(parser, &members, NAMES_OF(input_parameters), JSON_NUMBER, &size,
                                err));
    } while (members.key != DONE);

    TRY(require(&members, NAME, err) && require(&members, SHAPE, err) &&
        require(&members, DATATYPE, err));
    if (size.type == JSON_NUMBER)
        TRY(take_binary_data(parser, &tensor, size, err));
    else
        TRY(require(&members, DATA, err) && check_json_data(&tensor, found, err));
    return buffer_append(&parser->inputs, &tensor, sizeof tensor, err);
}

static bool read_output(InferParser *parser, Error *err)
{
    enum { NAME, PARAMETERS };
    static const char *const keys[] = {"name", "parameters"};
    MemberIterator members = {.owner = "an output", .keys = NAMES_OF(keys)};
    const char *name = NULL;
    JsonValue binary = {.type = JSON_NULL};
    if (parser->output_count == MAX_OUTPUTS)
        return fail(err, ERR_INVALID, "outputs", "no model has so many outputs; ask for each once");
    do {
        TRY(next_member(parser, &members, err));
        if (members.key == NAME)
            TRY(read_string(parser, &members, &name, err));
        else if (members.key == PARAMETERS)
            TRY(read_parameters(parser, &members, NAMES_OF(output_parameters), JSON_TRUE, &binary,
                                err));
    } while (members.key != DONE);

    TRY(require(&members, NAME, err));
    parser->has_own_format[parser->output_count] = binary.type != JSON_NULL;
    parser->outputs[parser->output_count++] = (RequestedOutput){name, binary.type == JSON_TRUE};
    return true;
}

static bool read_objects(InferParser *parser, const MemberIterator *members,
                         bool (*read)(InferParser *, Error *), Error *err)
{
    TRY(expect(members, members->value.type == JSON_ARRAY, "a list of objects", err));
    for (bool more;;) {
        JsonValue item;
        TRY(json_next_item(&parser->scanner, &more, err));
        if (!more)
            return true;
        TRY(json_value(&parser->scanner, &item, err));
        TRY(expect(members, item.type == JSON_OBJECT, "a list of objects", err));
        TRY(read(parser, err));
    }
}

static bool read_request(InferParser *parser, InferRequest *request, Error *err)
{
    /* Some clients repeat the path's model and version. */
    enum { ID, INPUTS, OUTPUTS, PARAMETERS };
    static const char *const keys[] = {"id",         "inputs",     "outputs",
                                       "parameters", "model_name", "model_version"};
    MemberIterator members = {.owner = "the request", .keys = NAMES_OF(keys)};
    JsonValue binary = {.type = JSON_NULL};
    do {
        TRY(next_member(parser, &members, err));
        if (members.key == ID)
            TRY(read_string(parser, &members, &request->id, err));
        else if (members.key == INPUTS)
            TRY(read_objects(parser, &members, read_input, err));
        else if (members.key == OUTPUTS)
            TRY(read_objects(parser, &members, read_output, err));
        else if (members.key == PARAMETERS)
            TRY(read_parameters(parser, &members, NAMES_OF(request_parameters), JSON_TRUE, &binary,
                                err));
        else if (members.key != DONE)
            TRY(json_skip(&parser->scanner, members.value.type, err));
    } while (members.key != DONE);
    request->binary = binary.type == JSON_TRUE;
    return json_finish(&parser->scanner, err);
}

static bool refuse_no_inputs(Error *err)
{
    return fail(err, ERR_MALFORMED, "inputs",
                "the request has no inputs; send JSON such as {\"inputs\":[{\"name\":\"rows\","
                "\"shape\":[1,2],\"datatype\":\"FP64\",\"data\":[1.5,2]}]}");
}

bool infer_request_parse(Text body, const char *json_length, Arena *arena, InferRequest *out,
                         Error *err)
{
    guint64 length = body.length;
    if (body.length == 0)
        return refuse_no_inputs(err);
    if (json_length && !g_ascii_string_to_unsigned(json_length, 10, 1, body.length, &length, NULL))
        return fail(err, ERR_MALFORMED, NULL,
                    JSON_LENGTH_HEADER
                    " must be the length of the JSON that opens the body, from 1 to "
                    "%zu bytes, counted before any compression",
                    body.length);

    g_auto(InferParser) parser = {.scanner = json_scanner((Text){body.bytes, length}),
                                  .arena = arena,
                                  .binary = {body.bytes + length, body.length - length},
                                  .has_length = json_length != NULL};
    InferRequest request = {0};
    JsonValue top;
    TRY(ARENA_NEW(arena, parser.outputs, MAX_OUTPUTS, err));
    TRY(json_value(&parser.scanner, &top, err));
    if (top.type == JSON_OBJECT)
        TRY(read_request(&parser, &request, err));
    if (parser.inputs.length == 0)
        return refuse_no_inputs(err);
    if (parser.binary.length > 0)
        return fail(err, ERR_MALFORMED, "binary_data_size",
                    "the body has %zu bytes that belong to no input; correct binary_data_size",
                    parser.binary.length);

    for (size_t i = 0; i < parser.output_count; i++)
        parser.outputs[i].binary |= request.binary && !parser.has_own_format[i];
    request.outputs = parser.outputs;
    request.output_count = parser.output_count;
    request.input_count = parser.inputs.length / sizeof(Tensor);
    request.inputs = buffer_give_to(&parser.inputs, arena);
    *out = request;
    return true;
}

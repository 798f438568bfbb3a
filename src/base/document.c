#include "fitd/base/document.h"

#include "fitd/base/dictionary.h"
#include "fitd/base/json.h"

/* A tree is not charged to the budget, so its size is capped at about 50 MB. */
enum { MAX_VALUES = 400000, MAX_TEXT_BYTES = 8 << 20 };

typedef struct {
    JsonScanner *scanner;
    const char *except; /* a top-level key, or NULL */
    Text excepted;
    size_t values, text_bytes;
} DocumentParser;

static bool parse_value(DocumentParser *parser, cJSON **out, Error *err);

static bool count_value(DocumentParser *parser, Text text, Error *err)
{
    parser->text_bytes += text.length;
    if (++parser->values <= MAX_VALUES && parser->text_bytes <= MAX_TEXT_BYTES)
        return true;
    return fail(err, ERR_TOO_LARGE, NULL,
                "the JSON has over %d values or %d MB of text; only a table may be that large",
                MAX_VALUES, MAX_TEXT_BYTES >> 20);
}

/* These recurse, but the scanner limits the depth. */
static bool parse_items(DocumentParser *parser, cJSON *array, Error *err)
{
    for (bool more;;) {
        TRY(json_next_item(parser->scanner, &more, err));
        if (!more)
            return true;
        cJSON *item;
        TRY(parse_value(parser, &item, err));
        cJSON_AddItemToArray(array, item);
    }
}

static bool pass_over_excepted(DocumentParser *parser, Error *err)
{
    const char *start = parser->scanner->at;
    JsonValue value;
    TRY(json_value(parser->scanner, &value, err) && json_skip(parser->scanner, value.type, err));
    parser->excepted = text_trim((Text){start, (size_t)(parser->scanner->at - start)});
    return true;
}

static bool parse_members(DocumentParser *parser, cJSON *object, Error *err)
{
    g_auto(Dictionary) keys = {0};
    for (bool more;;) {
        Text key;
        TRY(json_next_member(parser->scanner, &more, &key, err));
        if (!more)
            return true;
        uint32_t known = keys.count, code;
        TRY(count_value(parser, key, err) && dictionary_add(&keys, key, &code, err));
        if (code < known)
            return fail_at(err, ERR_MALFORMED, json_line(parser->scanner), NULL,
                           "the JSON has the key \"%.*s\" twice; give it once", TEXT_EXCERPT(key));

        const char *name = dictionary_text(&keys, code).bytes;
        if (parser->scanner->depth == 1 && g_strcmp0(name, parser->except) == 0) {
            TRY(pass_over_excepted(parser, err));
            continue;
        }
        cJSON *member;
        TRY(parse_value(parser, &member, err));
        cJSON_AddItemToObject(object, name, member);
    }
}

static cJSON *node_for(const JsonValue *value)
{
    if (value->type == JSON_NULL)
        return cJSON_CreateNull();
    if (value->type == JSON_FALSE || value->type == JSON_TRUE)
        return cJSON_CreateBool(value->type == JSON_TRUE);
    if (value->type == JSON_ARRAY || value->type == JSON_OBJECT)
        return value->type == JSON_ARRAY ? cJSON_CreateArray() : cJSON_CreateObject();

    char shortest[NUMBER_TEXT_SIZE];
    if (value->type == JSON_NUMBER &&
        text_equal(value->text, (Text){shortest, number_format(value->number, shortest)}))
        return cJSON_CreateNumber(value->number);
    g_autofree char *text = g_strndup(value->text.bytes, value->text.length);
    return value->type == JSON_NUMBER ? cJSON_CreateRaw(text) : cJSON_CreateString(text);
}

static bool parse_value(DocumentParser *parser, cJSON **out, Error *err)
{
    JsonValue value;
    TRY(json_value(parser->scanner, &value, err) && count_value(parser, value.text, err));
    g_autoptr(cJSON) node = node_for(&value);
    if (value.type == JSON_ARRAY)
        TRY(parse_items(parser, node, err));
    if (value.type == JSON_OBJECT)
        TRY(parse_members(parser, node, err));
    *out = g_steal_pointer(&node);
    return true;
}

bool document_is_number(const cJSON *node)
{
    return cJSON_IsNumber(node) || cJSON_IsRaw(node);
}

double document_number(const cJSON *node)
{
    double number;
    if (cJSON_IsRaw(node) && number_parse(node->valuestring, strlen(node->valuestring), &number))
        return number;
    return cJSON_GetNumberValue(node);
}

const char *document_spelling(const cJSON *node, char storage[NUMBER_TEXT_SIZE])
{
    if (cJSON_IsBool(node))
        return cJSON_IsTrue(node) ? "true" : "false";
    if (!cJSON_IsNumber(node))
        return node ? node->valuestring : NULL;
    number_format(node->valuedouble, storage);
    return storage;
}

void write_document(Writer *out, const char *key, const cJSON *document)
{
    if (cJSON_IsArray(document) || cJSON_IsObject(document)) {
        bool is_object = cJSON_IsObject(document);
        (is_object ? write_object : write_array)(out, key);
        for (const cJSON *child = document->child; child; child = child->next)
            write_document(out, is_object ? child->string : NULL, child);
        write_end(out);
    } else if (cJSON_IsRaw(document)) {
        write_raw(out, key, text_of(document->valuestring));
    } else if (cJSON_IsNumber(document)) {
        write_number(out, key, document->valuedouble);
    } else if (cJSON_IsBool(document)) {
        write_bool(out, key, cJSON_IsTrue(document));
    } else {
        write_string(out, key, cJSON_GetStringValue(document));
    }
}

bool document_parse_except(Text text, const char *key, Text *member, cJSON **out, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(text);
    DocumentParser parser = {.scanner = &scanner, .except = key};
    g_autoptr(cJSON) document = NULL;
    TRY(parse_value(&parser, &document, err) && json_finish(&scanner, err));
    *member = parser.excepted;
    *out = g_steal_pointer(&document);
    return true;
}

bool document_parse(Text text, cJSON **out, Error *err)
{
    Text none;
    return document_parse_except(text, NULL, &none, out, err);
}

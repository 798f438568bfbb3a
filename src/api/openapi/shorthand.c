/* The functions here recurse, but only over the files that are compiled in. */
#include "shorthand.h"

#include "fitd/base/params.h"

#define JSON_TYPES PARAM_WORDS("null", "boolean", "integer", "number", "string", "array", "object")
#define RECORD "Record<string, "

static void write_type(Writer *out, const char *key, const char *text);

void write_component_ref(Writer *out, const char *key, const char *section, const char *name)
{
    g_autofree char *pointer = g_strdup_printf("#/components/%s/%s", section, name);
    write_object(out, key);
    write_string(out, "$ref", pointer);
    write_end(out);
}

/* Writes any description in "TYPE: description", and returns the type, to be freed with g_free. */
static char *write_description(Writer *out, const char *text)
{
    const char *colon = strstr(text, ": ");
    if (colon)
        write_string(out, "description", colon + 2);
    return colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup(text);
}

/* Splits a type at each | that is outside brackets. */
static GPtrArray *split_union(const char *type)
{
    GPtrArray *alternatives = g_ptr_array_new_with_free_func(g_free);
    int depth = 0;
    for (const char *start = type, *at = type;; at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (!*at || (*at == '|' && depth == 0)) {
            g_ptr_array_add(alternatives, g_strstrip(g_strndup(start, (size_t)(at - start))));
            start = at + 1;
        }
        if (!*at)
            return alternatives;
    }
}

/* Drops `prefix` bytes from the start and `suffix` from the end. Free the result with g_free. */
static char *inner_text(const char *text, size_t prefix, size_t suffix)
{
    return g_strndup(text + prefix, strlen(text) - prefix - suffix);
}

/* Writes the keywords of a type that is neither a union nor a quoted word. */
static void write_single_type(Writer *out, const char *type)
{
    g_autofree char *text = NULL;
    if (g_str_has_suffix(type, "[]")) {
        size_t parenthesis = g_str_has_suffix(type, ")[]");
        text = inner_text(type, parenthesis, parenthesis + strlen("[]"));
        write_string(out, "type", "array");
        write_type(out, "items", text);
    } else if (g_str_has_prefix(type, RECORD)) {
        text = inner_text(type, strlen(RECORD), strlen(">"));
        write_string(out, "type", "object");
        write_type(out, "additionalProperties", text);
    } else if (g_str_equal(type, "true")) {
        write_bool(out, "const", true);
    } else if (g_strv_contains(JSON_TYPES, type)) {
        write_string(out, "type", type);
    } else {
        text = g_strconcat("#/components/schemas/", type, NULL);
        write_string(out, "$ref", text);
    }
}

/* Writes "TYPE" or "TYPE: description" as a schema. */
static void write_type(Writer *out, const char *key, const char *text)
{
    write_object(out, key);
    g_autofree char *type = write_description(out, text);
    g_autoptr(GPtrArray) parts = split_union(type);
    Names alternatives = {(const char *const *)parts->pdata, parts->len};
    size_t quoted = 0, json_types = 0;
    for (size_t i = 0; i < alternatives.count; i++) {
        quoted += alternatives.items[i][0] == '\'';
        json_types += g_strv_contains(JSON_TYPES, alternatives.items[i]);
    }

    if (quoted == alternatives.count) {
        write_string(out, "type", "string");
        write_array(out, "enum");
        for (size_t i = 0; i < alternatives.count; i++) {
            g_autofree char *word = inner_text(alternatives.items[i], 1, 1);
            write_string(out, NULL, word);
        }
        write_end(out);
    } else if (alternatives.count == 1) {
        write_single_type(out, type);
    } else if (json_types == alternatives.count) {
        write_strings(out, "type", alternatives);
    } else {
        write_array(out, "anyOf");
        for (size_t i = 0; i < alternatives.count; i++)
            write_type(out, NULL, alternatives.items[i]);
        write_end(out);
    }
    write_end(out);
}

static void expand_properties(Writer *out, const cJSON *properties)
{
    g_autoptr(GPtrArray) required = g_ptr_array_new();
    write_object(out, "properties");
    for (const cJSON *property = properties->child; property; property = property->next) {
        bool optional = g_str_has_suffix(property->string, "?");
        g_autofree char *name = inner_text(property->string, 0, optional);
        expand_schema(out, name, property);
        if (!optional)
            g_ptr_array_add(required, property->string);
    }
    write_end(out);
    if (required->len)
        write_strings(out, "required",
                      (Names){(const char *const *)required->pdata, required->len});
}

static void expand_keyword(Writer *out, const cJSON *keyword)
{
    const char *name = keyword->string;
    if (g_str_equal(name, "properties")) {
        expand_properties(out, keyword);
    } else if (g_strv_contains(PARAM_WORDS("items", "additionalProperties"), name)) {
        expand_schema(out, name, keyword);
    } else if (g_strv_contains(PARAM_WORDS("allOf", "anyOf", "oneOf"), name)) {
        write_array(out, name);
        for (const cJSON *schema = keyword->child; schema; schema = schema->next)
            expand_schema(out, NULL, schema);
        write_end(out);
    } else {
        write_document(out, name, keyword);
    }
}

void expand_schema(Writer *out, const char *key, const cJSON *schema)
{
    if (cJSON_IsString(schema)) {
        write_type(out, key, schema->valuestring);
    } else if (cJSON_IsObject(schema)) {
        write_object(out, key);
        bool has_properties = member_named(schema, "properties");
        if (!member_named(schema, "type") && (has_properties || member_named(schema, "items")))
            write_string(out, "type", has_properties ? "object" : "array");
        for (const cJSON *keyword = schema->child; keyword; keyword = keyword->next)
            expand_keyword(out, keyword);
        write_end(out);
    } else {
        write_document(out, key, schema);
    }
}

void expand_parameter(Writer *out, const char *parameter)
{
    g_autofree char *type = write_description(out, parameter);
    write_type(out, "schema", type);
}

/* Writes `first` and the values that follow it in its object or array. */
static void expand_examples(Writer *out, const cJSON *first, const cJSON *examples);

static void expand_example(Writer *out, const char *key, const cJSON *value, const cJSON *examples)
{
    if (g_strcmp0(key, "...") == 0) {
        expand_examples(out, member_named(examples, value->valuestring)->child, examples);
    } else if (value->child) {
        (cJSON_IsObject(value) ? write_object : write_array)(out, key);
        expand_examples(out, value->child, examples);
        write_end(out);
    } else {
        write_document(out, key, value);
    }
}

static void expand_examples(Writer *out, const cJSON *first, const cJSON *examples)
{
    for (const cJSON *value = first; value; value = value->next)
        expand_example(out, value->string, value, examples);
}

/* `example` may be NULL. */
static void write_json_content(Writer *out, const cJSON *schema, const cJSON *example,
                               const cJSON *source)
{
    const cJSON *examples = member_named(source, "examples");
    if (!example)
        example = member_named(examples, cJSON_GetStringValue(schema));
    write_object(out, "application/json");
    expand_schema(out, "schema", schema);
    if (example)
        expand_example(out, "example", example, examples);
    write_end(out);
}

static void write_other_content(Writer *out, const char *media_type, const char *example)
{
    write_object(out, media_type);
    write_object(out, "schema");
    write_string(out, "type", "string");
    if (g_str_equal(media_type, "application/octet-stream"))
        write_string(out, "format", "binary");
    write_end(out);
    if (example)
        write_string(out, "example", example);
    write_end(out);
}

static void expand_message_members(Writer *out, const cJSON *message, const cJSON *source)
{
    bool has_content = false;
    for (const cJSON *member = message->child; member; member = member->next) {
        if (g_str_equal(member->string, "headers")) {
            write_object(out, "headers");
            for (const cJSON *name = member->child; name; name = name->next)
                write_component_ref(out, name->valuestring, "headers", name->valuestring);
            write_end(out);
        } else if (g_str_equal(member->string, "schema") || strchr(member->string, '/')) {
            has_content = true;
        } else if (!g_str_equal(member->string, "example")) {
            write_document(out, member->string, member);
        }
    }
    if (!has_content)
        return;
    write_object(out, "content");
    for (const cJSON *member = message->child; member; member = member->next) {
        if (g_str_equal(member->string, "schema"))
            write_json_content(out, member, member_named(message, "example"), source);
        else if (strchr(member->string, '/'))
            write_other_content(out, member->string, cJSON_GetStringValue(member));
    }
    write_end(out);
}

void expand_message(Writer *out, const cJSON *message, const char *section, const cJSON *source)
{
    const char *text = cJSON_GetStringValue(message);
    if (text && !strchr(text, ':')) {
        write_component_ref(out, message->string, section, text);
        return;
    }
    write_object(out, message->string);
    if (text) {
        g_autofree char *type = write_description(out, text);
        g_autoptr(cJSON) schema = cJSON_CreateString(type);
        write_object(out, "content");
        write_json_content(out, schema, NULL, source);
        write_end(out);
    } else {
        expand_message_members(out, message, source);
    }
    write_end(out);
}

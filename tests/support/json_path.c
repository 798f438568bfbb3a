/* Looks into JSON documents on behalf of tests. */
#include "test.h"

#include <stdlib.h>

const cJSON *test_json(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    cJSON *document;
    Error err;
    assert_ok(document_parse(text_of(quoted), &document, &err));
    return test_keep(document, (GDestroyNotify)cJSON_Delete);
}

const cJSON *json_find(const cJSON *root, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step && root; step++)
        root = cJSON_IsArray(root) ? cJSON_GetArrayItem(root, (int)strtol(*step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(root, *step);
    return root;
}

static const char *printed(const cJSON *value)
{
    g_auto(Writer) out = {0};
    write_document(&out, NULL, value);
    char *text = g_strndup(out.buffer.bytes, out.buffer.length);
    return test_keep(g_strdelimit(text, "\"", '\''), g_free);
}

const cJSON *json_at(const cJSON *root, const char *path)
{
    const cJSON *value = json_find(root, path);
    if (!value)
        ck_abort_msg("no %s in %.1500s", path, printed(root));
    return value;
}

static const cJSON *typed_at(const cJSON *root, const char *path, int types, const char *what)
{
    const cJSON *value = json_at(root, path);
    if (!(value->type & types))
        ck_abort_msg("%s is not %s: %.1500s", path, what, printed(value));
    return value;
}

double number_at(const cJSON *root, const char *path)
{
    return document_number(typed_at(root, path, cJSON_Number | cJSON_Raw, "a number"));
}

const char *string_at(const cJSON *root, const char *path)
{
    return typed_at(root, path, cJSON_String, "a string")->valuestring;
}

size_t length_at(const cJSON *root, const char *path)
{
    return (size_t)cJSON_GetArraySize(typed_at(root, path, cJSON_Array | cJSON_Object, "a list"));
}

const char *printed_at(const cJSON *root, const char *path)
{
    return printed(json_at(root, path));
}

const char *warning_in(const cJSON *document, const char *code)
{
    const cJSON *warnings = json_at(document, "warnings"), *warning;
    cJSON_ArrayForEach (warning, warnings) {
        if (strcmp(string_at(warning, "code"), code) == 0)
            return string_at(warning, "message");
    }
    return NULL;
}

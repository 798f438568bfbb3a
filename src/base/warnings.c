#include "fitd/base/warnings.h"

#include "fitd/base/document.h"

enum { MAX_PER_CODE = 20 };

Warning *warn(Warnings *warnings, const char *code, const char *format, ...)
{
    if (!warnings)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    size_t alike = 0;
    for (size_t i = 0; i < warnings->count; i++) {
        if (strcmp(warnings->items[i].code, code) != 0)
            continue;
        if (strcmp(warnings->items[i].message, message) == 0)
            return NULL;
        alike++;
    }
    if (alike > MAX_PER_CODE)
        return NULL;
    warnings->items = g_renew(Warning, warnings->items, warnings->count + 1);
    Warning *warning = &warnings->items[warnings->count++];
    bool shown = alike < MAX_PER_CODE;
    *warning = (Warning){
        .code = g_strdup(code),
        .message = g_strdup(shown ? message : "more warnings of this kind are not shown"),
    };
    return shown ? warning : NULL;
}

static void add_copy(Warnings *warnings, const char *code, const char *message,
                     const char *remedies)
{
    Warning *copy = warn(warnings, code, "%s", message);
    if (copy)
        copy->remedies = g_strdup(remedies);
}

void warnings_extend(Warnings *warnings, const Warnings *more)
{
    for (size_t i = 0; more && i < more->count; i++)
        add_copy(warnings, more->items[i].code, more->items[i].message, more->items[i].remedies);
}

void write_warnings(Writer *out, const Warnings *warnings)
{
    write_array(out, "warnings");
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        write_object(out, NULL);
        write_string(out, "code", warnings->items[i].code);
        write_string(out, "message", warnings->items[i].message);
        if (warnings->items[i].remedies)
            write_raw(out, "remedies", text_of(warnings->items[i].remedies));
        write_end(out);
    }
    write_end(out);
}

const char *warnings_json(const Warnings *warnings, Arena *arena, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_warnings(&json, warnings);
    write_end(&json);
    return writer_finish(&json, err) ? arena_text(arena, buffer_text(&json.buffer), err) : NULL;
}

bool warnings_read(Warnings *warnings, Text object, Error *err)
{
    g_autoptr(cJSON) document = NULL;
    TRY(document_parse(object, &document, err));
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(document, "warnings"), *item;
    cJSON_ArrayForEach (item, list) {
        const char *code = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, "code"));
        const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, "message"));
        if (!code || !text)
            return fail(err, ERR_DAMAGED, NULL, "a stored warning is damaged");
        const cJSON *remedies = cJSON_GetObjectItemCaseSensitive(item, "remedies");
        g_auto(Writer) json = {0};
        if (remedies) {
            write_document(&json, NULL, remedies);
            TRY(writer_finish(&json, err));
        }
        add_copy(warnings, code, text, json.buffer.bytes);
    }
    return true;
}

void warnings_clear(Warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        g_free(warnings->items[i].code);
        g_free(warnings->items[i].message);
        g_free(warnings->items[i].remedies);
    }
    g_free(warnings->items);
    *warnings = (Warnings){0};
}

#include "fitd/base/warnings.h"

#include "fitd/base/document.h"

enum { MAX_PER_CODE = 20 };

void warn(Warnings *warnings, const char *code, const char *format, ...)
{
    if (!warnings)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    size_t alike = 0;
    for (size_t i = 0; i < warnings->count; i++) {
        if (strcmp(warnings->items[i].code, code) != 0)
            continue;
        if (strcmp(warnings->items[i].message, message) == 0)
            return;
        alike++;
    }
    if (alike > MAX_PER_CODE)
        return;
    warnings->items = g_renew(Warning, warnings->items, warnings->count + 1);
    warnings->items[warnings->count++] = (Warning){
        g_strdup(code),
        g_strdup(alike < MAX_PER_CODE ? message : "more warnings of this kind are not shown"),
    };
}

void warnings_extend(Warnings *warnings, const Warnings *more)
{
    for (size_t i = 0; more && i < more->count; i++)
        warn(warnings, more->items[i].code, "%s", more->items[i].message);
}

void write_warnings(Writer *out, const Warnings *warnings)
{
    write_array(out, "warnings");
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        write_object(out, NULL);
        write_string(out, "code", warnings->items[i].code);
        write_string(out, "message", warnings->items[i].message);
        write_end(out);
    }
    write_end(out);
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
        warn(warnings, code, "%s", text);
    }
    return true;
}

void warnings_clear(Warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        g_free(warnings->items[i].code);
        g_free(warnings->items[i].message);
    }
    g_free(warnings->items);
    *warnings = (Warnings){0};
}

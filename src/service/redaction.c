#include "redaction.h"

#include "fitd/base/json.h"

static bool is_hidden_dataset(const char *key, JsonValue value, NamePatterns patterns)
{
    if (value.type != JSON_STRING || !g_str_equal(key, "dataset"))
        return false;
    g_autofree char *name = g_strndup(value.text.bytes, value.text.length);
    return !patterns_allow_dataset(patterns, name);
}

/* Copies the members of the object that the scanner has just opened. A request's `where` follows
 * its `dataset`, and holds values from it. */
static bool copy_members(JsonScanner *scanner, NamePatterns patterns, Writer *out, Error *err)
{
    for (bool more, hidden = false;;) {
        Text text;
        TRY(json_next_member(scanner, &more, &text, err));
        if (!more)
            return true;
        g_autofree char *key = g_strndup(text.bytes, text.length);
        const char *start = scanner->at;
        JsonValue value;
        TRY(json_value(scanner, &value, err));
        if (is_hidden_dataset(key, value, patterns) || (hidden && g_str_equal(key, "where"))) {
            hidden = true;
            TRY(json_skip(scanner, value.type, err));
            write_null(out, key);
        } else if (value.type == JSON_OBJECT && g_str_equal(key, "request")) {
            write_object(out, key);
            TRY(copy_members(scanner, patterns, out, err));
            write_end(out);
        } else {
            TRY(json_skip(scanner, value.type, err));
            write_raw(out, key, (Text){start, (size_t)(scanner->at - start)});
        }
    }
}

bool write_redacted_members(Writer *out, Text object, NamePatterns patterns, Error *err)
{
    if (patterns_allow_all(patterns)) {
        write_raw_members(out, object);
        return true;
    }
    g_auto(JsonScanner) scanner = json_scanner(object);
    JsonValue opening;
    return json_value(&scanner, &opening, err) && copy_members(&scanner, patterns, out, err);
}

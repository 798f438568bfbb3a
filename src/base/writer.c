#include "fitd/base/writer.h"

#include "fitd/base/number.h"

#include <math.h>

enum { TYPICAL_NUMBER_BYTES = 20 };

G_NO_INLINE static bool grow(Writer *out, size_t count)
{
    Error refusal;
    out->failed = !buffer_grow(&out->buffer, count, &refusal);
    return !out->failed;
}

/* Reserves `count` bytes and returns where they go, or NULL once the writer has failed. */
static inline char *room(Writer *out, size_t count)
{
    if (out->failed || (count >= out->buffer.capacity - out->buffer.length && !grow(out, count)))
        return NULL;
    return out->buffer.bytes + out->buffer.length;
}

static void put(Writer *out, const char *bytes, size_t count)
{
    char *at = room(out, count);
    if (at && count > 0) {
        memcpy(at, bytes, count);
        out->buffer.length += count;
    }
}

static inline void put_char(Writer *out, char c)
{
    char *at = room(out, 1);
    if (at) {
        *at = c;
        out->buffer.length++;
    }
}

/* Writes the character that starts the text, which is not plain ASCII, and returns its length. */
static size_t put_special(Writer *out, Text text)
{
    unsigned char first = (unsigned char)text.bytes[0];
    if (first >= 0x80) {
        gunichar character = g_utf8_get_char_validated(text.bytes, (gssize)text.length);
        if (!g_unichar_validate(character)) {
            put(out, "\\ufffd", 6);
            return 1;
        }
        size_t length = (size_t)g_unichar_to_utf8(character, NULL);
        put(out, text.bytes, length);
        return length;
    }
    char escape[8] = {'\\', (char)(first == '\n' ? 'n' : first)};
    if (first < ' ' && first != '\n')
        g_snprintf(escape, sizeof escape, "\\u%04x", first);
    put(out, escape, strlen(escape));
    return 1;
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

static void put_quoted(Writer *out, Text text)
{
    put_char(out, '"');
    for (size_t at = 0; at < text.length;) {
        size_t start = at;
        while (at < text.length && is_plain((unsigned char)text.bytes[at]))
            at++;
        put(out, text.bytes + start, at - start);
        if (at < text.length)
            at += put_special(out, (Text){text.bytes + at, text.length - at});
    }
    put_char(out, '"');
}

/* Returns whether the value is wanted. */
static inline bool begin_value(Writer *out, const char *key, ValueForm form, size_t bytes)
{
    if (out->filter && !out->filter->value(out->filter, key, form, bytes))
        return false;
    if (out->needs_comma)
        put_char(out, ',');
    out->needs_comma = true;
    if (key) {
        put_quoted(out, text_of(key));
        put_char(out, ':');
    }
    return true;
}

static void open_container(Writer *out, const char *key, bool is_array)
{
    if (!begin_value(out, key, is_array ? FORM_ARRAY : FORM_OBJECT, 2))
        return;
    put_char(out, is_array ? '[' : '{');
    out->open_arrays = out->open_arrays << 1 | is_array;
    out->needs_comma = false;
}

void write_object(Writer *out, const char *key)
{
    open_container(out, key, false);
}

void write_array(Writer *out, const char *key)
{
    open_container(out, key, true);
}

void write_end(Writer *out)
{
    if (out->filter && !out->filter->end(out->filter))
        return;
    put_char(out, out->open_arrays & 1 ? ']' : '}');
    out->open_arrays >>= 1;
    out->needs_comma = true;
}

void write_raw(Writer *out, const char *key, Text json)
{
    if (begin_value(out, key, FORM_SCALAR, json.length))
        put(out, json.bytes, json.length);
}

void write_raw_members(Writer *out, Text object)
{
    if (object.length > 2)
        write_raw(out, NULL, (Text){object.bytes + 1, object.length - 2});
}

void write_null(Writer *out, const char *key)
{
    write_raw(out, key, text_of("null"));
}

void write_bool(Writer *out, const char *key, bool value)
{
    write_raw(out, key, text_of(value ? "true" : "false"));
}

void write_count(Writer *out, const char *key, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    write_raw(out, key, (Text){digits + start, sizeof digits - start});
}

void write_number(Writer *out, const char *key, double value)
{
    if (!isfinite(value)) {
        write_null(out, key);
        return;
    }
    if (!begin_value(out, key, FORM_SCALAR, TYPICAL_NUMBER_BYTES))
        return;
    char *at = room(out, NUMBER_TEXT_SIZE);
    if (at)
        out->buffer.length += number_format(value, at);
}

void write_text(Writer *out, const char *key, Text text)
{
    if (begin_value(out, key, FORM_SCALAR, text.length + 2))
        put_quoted(out, text);
}

void write_string(Writer *out, const char *key, const char *string)
{
    if (string)
        write_text(out, key, text_of(string));
    else
        write_null(out, key);
}

void write_strings(Writer *out, const char *key, Names strings)
{
    write_array(out, key);
    for (size_t i = 0; i < strings.count; i++)
        write_string(out, NULL, strings.items[i]);
    write_end(out);
}

void write_numbers(Writer *out, const char *key, const double *values, size_t count)
{
    write_array(out, key);
    for (size_t i = 0; i < count; i++)
        write_number(out, NULL, values[i]);
    write_end(out);
}

void write_matrix(Writer *out, const char *key, const double *values, size_t rows, size_t columns)
{
    write_array(out, key);
    for (size_t row = 0; row < rows; row++)
        write_numbers(out, NULL, values + row * columns, columns);
    write_end(out);
}

void write_named_numbers(Writer *out, const char *key, Names names, const double *values)
{
    write_object(out, key);
    for (size_t i = 0; i < names.count; i++)
        write_number(out, names.items[i], values[i]);
    write_end(out);
}

void write_error(Writer *out, const Error *error)
{
    write_string(out, "error", error->message);
    write_string(out, "code", error_code(error->kind));
    if (*error->field)
        write_string(out, "field", error->field);
    if (error->line > 0)
        write_count(out, "line", error->line);
    if (*error->column)
        write_string(out, "column", error->column);
    if (*error->remedies)
        write_raw(out, "remedies", text_of(error->remedies));
}

bool writer_finish(Writer *out, Error *err)
{
    char *end = room(out, 0);
    if (!end)
        return fail(err, ERR_MEMORY, NULL,
                    "the result does not fit in the memory budget; ask for less at a time, or "
                    "raise memory-limit");
    *end = '\0';
    return true;
}

void writer_clear(Writer *out)
{
    buffer_clear(&out->buffer);
    *out = (Writer){0};
}

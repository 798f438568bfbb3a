#include "fitd/base/csv.h"

#include "fitd/base/number.h"

#include <math.h>

static void put(Writer *out, const char *bytes, size_t count)
{
    Error refusal;
    out->failed = out->failed || !buffer_append(&out->buffer, bytes, count, &refusal);
}

static void begin_cell(Writer *out)
{
    if (out->needs_comma)
        put(out, ",", 1);
    out->needs_comma = true;
}

/* Such as -3.5, +2e3, -1.234,5 or -12%. */
static bool is_signed_number(Text text)
{
    size_t digits = 0, marks = 0;
    for (size_t i = 1; i < text.length; i++) {
        digits += g_ascii_isdigit(text.bytes[i]);
        marks += text.bytes[i] == '.' || text.bytes[i] == ',' || text.bytes[i] == '%';
    }
    return (digits > 0 && 1 + digits + marks == text.length) ||
           number_parse(text.bytes, text.length, &(double){0});
}

static bool is_formula(Text text)
{
    char first = text.length > 0 ? text.bytes[0] : '\0';
    if (first == '+' || first == '-')
        return !is_signed_number(text);
    return first == '=' || first == '@' || first == '\t' || first == '\r';
}

/* Some spreadsheets split at semicolons and tabs, after which a formula could begin. */
static bool needs_quotes(Text text)
{
    for (const char *at = text.bytes; at < text.bytes + text.length; at++)
        if (*at == ',' || *at == '"' || *at == '\n' || *at == '\r' || *at == ';' || *at == '\t')
            return true;
    return false;
}

static void put_doubling_quotes(Writer *out, Text text)
{
    const char *at = text.bytes, *end = at + text.length;
    for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 1) {
        put(out, at, (size_t)(quote - at));
        put(out, "\"\"", 2);
    }
    put(out, at, (size_t)(end - at));
}

void csv_write_text(Writer *out, Text text)
{
    bool quoted = needs_quotes(text);
    begin_cell(out);
    if (quoted)
        put(out, "\"", 1);
    if (is_formula(text))
        put(out, "'", 1);
    put_doubling_quotes(out, text);
    if (quoted)
        put(out, "\"", 1);
}

void csv_write_number(Writer *out, double value)
{
    char digits[NUMBER_TEXT_SIZE];
    begin_cell(out);
    if (isfinite(value))
        put(out, digits, number_format(value, digits));
}

void csv_end_row(Writer *out)
{
    /* Readers pass over a blank line, so a lone empty cell is quoted. */
    Text written = buffer_text(&out->buffer);
    if (written.length == 0 || written.bytes[written.length - 1] == '\n')
        put(out, "\"\"", 2);
    put(out, "\n", 1);
    out->needs_comma = false;
}

#include "fitd/base/csv.h"

#include "fitd/base/number.h"

#include <math.h>

static void put(Writer *out, const char *bytes, size_t count)
{
    Error refusal;
    out->failed = out->failed || !buffer_append(&out->buffer, bytes, count, &refusal);
}

void csv_begin(Writer *out, CsvStyle style)
{
    out->delimiter = style.delimiter;
    out->decimal_comma = style.decimal_comma;
    if (style.byte_order_mark)
        put(out, "\uFEFF", strlen("\uFEFF"));
}

static char delimiter_of(const Writer *out)
{
    return out->delimiter ? out->delimiter : ',';
}

static void begin_cell(Writer *out)
{
    if (out->needs_comma)
        put(out, &(char){delimiter_of(out)}, 1);
    out->needs_comma = true;
}

/* Whether text that starts with a sign is a number, such as -3.5, +2e3, -1.234,5 or -12%. */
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

/* Some spreadsheets split at commas, semicolons or tabs whatever the delimiter is, and a formula
 * could begin there. */
static bool needs_quotes(Text text, char delimiter)
{
    for (const char *at = text.bytes; at < text.bytes + text.length; at++)
        if (*at == delimiter || *at == ',' || *at == '"' || *at == '\n' || *at == '\r' ||
            *at == ';' || *at == '\t')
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

static void put_quote_if(Writer *out, bool quoted)
{
    if (quoted)
        put(out, "\"", 1);
}

void csv_write_text(Writer *out, Text text)
{
    bool quoted = needs_quotes(text, delimiter_of(out));
    begin_cell(out);
    put_quote_if(out, quoted);
    if (is_formula(text))
        put(out, "'", 1);
    put_doubling_quotes(out, text);
    put_quote_if(out, quoted);
}

void csv_write_number(Writer *out, double value)
{
    char digits[NUMBER_TEXT_SIZE];
    size_t length = isfinite(value) ? number_format(value, digits) : 0;
    char *point = out->decimal_comma ? memchr(digits, '.', length) : NULL;
    if (point)
        *point = ',';
    bool quoted = (out->delimiter || point) && memchr(digits, delimiter_of(out), length);
    begin_cell(out);
    put_quote_if(out, quoted);
    put(out, digits, length);
    put_quote_if(out, quoted);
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

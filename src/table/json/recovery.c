/* Finds where a bad row ends, so that the rows after it can still be read. */
#include "json_reader.h"

enum { SAMPLE_ITEMS = 100 };

static const char *closing_quote(const char *opening, const char *end)
{
    for (const char *at = opening + 1; at < end && *at != '\n'; at++) {
        if (*at == '"')
            return at;
        at += *at == '\\' && at + 1 < end;
    }
    return NULL;
}

const char *json_item_end(const char *at, const char *end)
{
    char closers[JSON_MAX_DEPTH];
    for (size_t depth = 0; at < end; at++) {
        bool closes = *at == ']' || *at == '}';
        if (depth == 0 && (closes || *at == ','))
            return at;
        if (*at == '"') {
            at = closing_quote(at, end);
            if (!at)
                return NULL;
        } else if (*at == '[' || *at == '{') {
            if (depth == JSON_MAX_DEPTH)
                return NULL;
            closers[depth++] = *at == '[' ? ']' : '}';
        } else if (closes && closers[--depth] != *at) {
            return NULL;
        } else if (closes && depth == 0) {
            return at + 1;
        }
    }
    return NULL;
}

char json_usual_opening(const JsonScanner *scanner)
{
    size_t objects = 0, arrays = 0;
    const char *at = scanner->at, *end = scanner->end;
    for (size_t i = 0; i < SAMPLE_ITEMS && at < end; i++, at++) {
        Text item = text_trim((Text){at, (size_t)(end - at)});
        objects += item.length > 0 && item.bytes[0] == '{';
        arrays += item.length > 0 && item.bytes[0] == '[';
        at = json_item_end(at, end);
        while (at && at < end && g_ascii_isspace(*at))
            at++;
        if (!at || at == end || *at != ',')
            break;
    }
    return arrays > objects ? '[' : objects > 0 ? '{' : '\0';
}

bool json_row_ends_line(const JsonScanner *scanner)
{
    const char *at = scanner->at;
    while (at < scanner->end && *at != '\n' && g_ascii_isspace(*at))
        at++;
    return at == scanner->end || *at == '\n' || *at == '{';
}

/* Among objects that follow one another, a whole one may span lines. Anything else is a line. */
static const char *line_row_end(const char *row, const char *end)
{
    g_auto(JsonScanner) scanner = json_scanner((Text){row, (size_t)(end - row)});
    JsonValue value;
    Error ignored;
    if (*row == '{' && json_value(&scanner, &value, &ignored) &&
        json_skip(&scanner, value.type, &ignored) && json_row_ends_line(&scanner))
        return scanner.at;
    const char *line_end = memchr(row, '\n', (size_t)(end - row));
    return line_end ? line_end : end;
}

bool json_pass_row(const TableLayout *layout, JsonScanner *scanner, const char *row)
{
    while (row < scanner->end && g_ascii_isspace(*row))
        row++;
    const char *end =
        layout->rows_in_array ? json_item_end(row, scanner->end) : line_row_end(row, scanner->end);
    if (!end || end == row)
        return false;
    json_resume(scanner, end, (unsigned)layout->rows_in_array + (layout->member != NULL));
    return true;
}

#include "csv_reply.h"

#include "fitd/base/cancellation.h"
#include "request.h"

enum { MAX_WARNINGS_BYTES = 3000 /* nginx allows 4096 for all of a reply's headers */ };

typedef struct {
    RowPrinter print;
    void *source;
    size_t row, end;
} CsvStream;

static bool write_part(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    CsvStream *stream = call->state;
    Writer *out = &call->reply;
    while (stream->row < stream->end && out->buffer.length < REPLY_PART_BYTES && !out->failed) {
        TRY(cancellation_check(err));
        TRY(stream->print(stream->source, stream->row++, out, err));
        csv_end_row(out);
    }
    TRY(writer_finish(out, err));
    if (stream->row < stream->end)
        http_stream(call, write_part);
    return true;
}

bool reply_with_csv(HttpCall *call, RowPrinter print, void *source, size_t first, size_t end,
                    Error *err)
{
    CsvStream *stream;
    TRY(ARENA_NEW(&call->arena, stream, 1, err));
    *stream = (CsvStream){print, source, first, end};
    call->state = stream;
    call->media_type = CSV_MEDIA_TYPE;
    http_defer(call, 0, write_part);
    return true;
}

/* Appends the JSON, with a \u escape for each character that a header cannot hold. */
static void append_as_ascii(GString *header, const char *json)
{
    g_autofree gunichar2 *units = g_utf8_to_utf16(json, -1, NULL, NULL, NULL);
    for (const gunichar2 *unit = units; *unit; unit++) {
        if (*unit <= '~')
            g_string_append_c(header, (char)*unit);
        else
            g_string_append_printf(header, "\\u%04x", *unit);
    }
}

static bool append_warning(GString *header, const char *code, const char *message, Error *err)
{
    g_auto(Writer) json = {0};
    write_brief_warning(&json, code, message);
    TRY(writer_finish(&json, err));
    g_string_append_c(header, header->len == 0 ? '[' : ',');
    append_as_ascii(header, json.buffer.bytes);
    return true;
}

bool add_warnings_header(HttpCall *call, const Warnings *warnings, Error *err)
{
    if (warnings->count == 0)
        return true;
    g_autoptr(GString) header = g_string_new(NULL);
    for (size_t i = 0; i < warnings->count; i++) {
        size_t fitted = header->len;
        TRY(append_warning(header, warnings->items[i].code, warnings->items[i].message, err));
        if (header->len > MAX_WARNINGS_BYTES) {
            g_string_truncate(header, fitted);
            TRY(append_warning(header, "more_warnings", "ask for JSON to see them all", err));
            break;
        }
    }
    g_string_append_c(header, ']');
    http_add_header(call, "Fitd-Warnings", header->str);
    return true;
}

#include "head.h"

#include "fitd/base/number.h"
#include "fitd/base/text.h"

#include <stdlib.h>

enum { ANY_TYPE = 1, ANY_SUBTYPE, EXACT };
enum { MAX_REQUEST_ID_LENGTH = 128 };

/* The most specific of the media ranges that match a type (RFC 9110, section 12.5.1). */
typedef struct {
    int specificity; /* 0 if none matches */
    int position;
    double quality;
} MediaRangeMatch;

/* What the Accept headers have said so far. {0} stands for no header. */
typedef struct {
    MediaRangeMatch json, csv;
    int ranges;
} Accept;

/* Takes the text up to the next comma or semicolon that is outside quotes. */
static Text next_token(const char **cursor)
{
    const char *start = *cursor, *at = start;
    for (bool quoted = false; *at && (quoted || (*at != ',' && *at != ';')); at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    *cursor = at;
    return text_trim((Text){start, (size_t)(at - start)});
}

/* Consumes a media range's parameters, and returns its quality (q), which is 1 by default. */
static double next_quality(const char **cursor)
{
    double quality = 1, given;
    while (**cursor == ';') {
        ++*cursor;
        Text parameter = next_token(cursor);
        if (g_ascii_strncasecmp(parameter.bytes, "q=", 2) == 0 &&
            number_parse(parameter.bytes + 2, parameter.length - 2, &given))
            quality = CLAMP(given, 0, 1);
    }
    return quality;
}

static inline int specificity(Text range, const char *type, const char *family)
{
    return text_equal_any_case(range, type)     ? EXACT
           : text_equal_any_case(range, family) ? ANY_SUBTYPE
           : text_equal_any_case(range, "*/*")  ? ANY_TYPE
                                                : 0;
}

static void accept_add(Accept *accept, const char *header)
{
    for (const char *at = header; *at; at += *at == ',') {
        Text range = next_token(&at);
        double quality = next_quality(&at);
        int position = accept->ranges++;
        int json = specificity(range, "application/json", "application/*");
        int csv = specificity(range, "text/csv", "text/*");
        if (json > accept->json.specificity)
            accept->json = (MediaRangeMatch){json, position, quality};
        if (csv > accept->csv.specificity)
            accept->csv = (MediaRangeMatch){csv, position, quality};
    }
}

/* The higher quality wins, then the more specific range, then the earlier one, and then JSON. */
static bool accept_prefers_csv(const Accept *accept)
{
    MediaRangeMatch csv = accept->csv, json = accept->json;
    if (csv.quality != json.quality || csv.quality == 0)
        return csv.quality > json.quality;
    if (csv.specificity != json.specificity)
        return csv.specificity > json.specificity;
    return csv.position < json.position;
}

typedef enum {
    HOST,
    ORIGIN,
    AUTHORIZATION,
    CONTENT_LENGTH,
    TRANSFER_ENCODING,
    CONTENT_ENCODING,
    FIELDS
} HeaderField;

#define LITERAL(string) string, sizeof(string) - 1
static const Text field_names[FIELDS] = {
    [HOST] = {LITERAL("Host")},
    [ORIGIN] = {LITERAL("Origin")},
    [AUTHORIZATION] = {LITERAL("Authorization")},
    [CONTENT_LENGTH] = {LITERAL("Content-Length")},
    [TRANSFER_ENCODING] = {LITERAL("Transfer-Encoding")},
    [CONTENT_ENCODING] = {LITERAL("Content-Encoding")},
};

typedef struct {
    const char *values[FIELDS];
    const char *repeated, *request_id;
    bool malformed, padded_transfer;
    Accept accept;
} HeaderValues;

/* libmicrohttpd 1.0 has a new parser. We ask at run time, since both versions have the same
 * soname. */
int head_strictness(void)
{
    return g_str_has_prefix(MHD_get_version(), "0.") ? 0 : 1;
}

/* White space after a value is no part of it (RFC 9110, section 5.5), but the old parser keeps it.
 * We cut it off in the library's own buffer, so that every later look-up gets the value alone. */
static bool trim_value(const char *value, size_t length)
{
    size_t kept = length;
    while (kept > 0 && (value[kept - 1] == ' ' || value[kept - 1] == '\t'))
        kept--;
    if (kept < length)
        ((char *)value)[kept] = '\0';
    return kept < length;
}

/* An id goes into logs and CSV files, where it must not pose as another field or as a formula. */
static bool is_sane_id(const char *id)
{
    size_t length = 0;
    while (g_ascii_isalnum(id[length]) || (length > 0 && id[length] && strchr("._:-", id[length])))
        length++;
    return length > 0 && length <= MAX_REQUEST_ID_LENGTH && !id[length];
}

static enum MHD_Result note_header(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                   const char *name, size_t name_length, const char *value,
                                   size_t value_length)
{
    HeaderValues *fields = context;
    if (!value) /* which the library's interface allows */
        return MHD_YES;
    /* libmicrohttpd 0.9.75 joins a folded line to a copy of the name, which then lies past the
     * value. There is no other sign that "Content-: 2" and " Length" became a length. */
    bool folded = (uintptr_t)name > (uintptr_t)value;
    if (folded || name_length == 0 || strcspn(name, " \t\r") != name_length)
        fields->malformed = true;
    bool padded = trim_value(value, value_length);
    if (name_length == strlen("Accept") && g_ascii_strcasecmp(name, "Accept") == 0)
        accept_add(&fields->accept, value);
    if (name_length == strlen("X-Request-Id") && g_ascii_strcasecmp(name, "X-Request-Id") == 0 &&
        !fields->request_id && is_sane_id(value))
        fields->request_id = value;
    for (HeaderField field = 0; field < FIELDS; field++) {
        if (name_length != field_names[field].length ||
            g_ascii_strcasecmp(name, field_names[field].bytes) != 0)
            continue;
        if (fields->values[field])
            fields->repeated = field_names[field].bytes;
        fields->values[field] = value;
        fields->padded_transfer |= padded && field == TRANSFER_ENCODING;
    }
    return MHD_YES;
}

static bool read_framing(const HeaderValues *fields, bool old_version, RequestHead *head,
                         Error *err)
{
    const char *length = fields->values[CONTENT_LENGTH];
    const char *transfer = fields->values[TRANSFER_ENCODING];
    if (transfer && length)
        return fail(err, ERR_MALFORMED, NULL,
                    "the request has both Content-Length and Transfer-Encoding; send only one");
    if (transfer && (old_version || g_ascii_strcasecmp(transfer, "chunked") != 0))
        return fail(err, ERR_MALFORMED, NULL,
                    "the only Transfer-Encoding is chunked, in HTTP/1.1; compress a body with "
                    "Content-Encoding: gzip");
    /* The library has already chosen not to decode the chunks. */
    if (fields->padded_transfer)
        return fail(err, ERR_MALFORMED, NULL,
                    "Transfer-Encoding has white space after its value; remove it");
    head->chunked = transfer != NULL;
    head->length = length ? strtoull(length, NULL, 10) : 0; /* the library has checked it */
    return true;
}

static bool read_coding(const char *coding, RequestHead *head, Error *err)
{
    if (!coding || !*coding || g_ascii_strcasecmp(coding, "identity") == 0)
        return true;
    if (g_ascii_strcasecmp(coding, "gzip") != 0 && g_ascii_strcasecmp(coding, "x-gzip") != 0 &&
        g_ascii_strcasecmp(coding, "deflate") != 0)
        return fail(err, ERR_MEDIA_TYPE, NULL,
                    "Content-Encoding \"%.*s\" is not supported; use gzip, deflate or none",
                    TEXT_EXCERPT(text_of(coding)));
    head->compressed = true;
    return true;
}

bool head_read(struct MHD_Connection *connection, const char *version, RequestHead *head,
               Error *err)
{
    HeaderValues fields = {0};
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, note_header, &fields);
    *head = (RequestHead){.host = fields.values[HOST],
                          .origin = fields.values[ORIGIN],
                          .authorization = fields.values[AUTHORIZATION],
                          .request_id = fields.request_id,
                          .prefers_csv = accept_prefers_csv(&fields.accept)};

    if (fields.malformed)
        return fail(err, ERR_MALFORMED, NULL,
                    "a header is folded or has white space in its name; write each on one line, as "
                    "Name: value");
    if (fields.repeated)
        return fail(err, ERR_MALFORMED, NULL, "the request has two %s headers; send only one",
                    fields.repeated);
    bool old_version = g_str_equal(version, MHD_HTTP_VERSION_1_0);
    if (!head->host && !old_version)
        return fail(err, ERR_MALFORMED, NULL, "the request has no Host header; add one");
    TRY(read_framing(&fields, old_version, head, err));
    return read_coding(fields.values[CONTENT_ENCODING], head, err);
}

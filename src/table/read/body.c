#include "body.h"

#include "fitd/base/pool.h"
#include "remedies.h"
#include "table/csv/splitter.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CONVERSION_STEP = 1 << 16, STRETCH = 1 << 20, MAX_CHARSETS = 3 };

void body_release(const Body *body, Text part)
{
    if ((uintptr_t)part.bytes - (uintptr_t)body->mapping.bytes >= body->mapping.length)
        return;
    size_t lead = (uintptr_t)part.bytes % (size_t)getpagesize();
    madvise((char *)part.bytes - lead, lead + part.length, MADV_DONTNEED);
}

size_t count_byte(Text text, char byte)
{
    const char *end = text.bytes + text.length;
    size_t count = 0;
    for (const char *at = text.bytes; (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

size_t body_count_byte(const Body *body, char byte)
{
    size_t count = 0;
    for (size_t done = 0; done < body->text.length; done += RELEASE_STEP) {
        Text part = {body->text.bytes + done, MIN(body->text.length - done, RELEASE_STEP)};
        count += count_byte(part, byte);
        body_release(body, part);
    }
    return count;
}

static bool opens_with(Text text, const char *word)
{
    return take_prefix(&text, word);
}

size_t count_line_ends(Text text)
{
    const char *end = text.bytes + text.length;
    size_t count = count_byte(text, '\n');
    for (const char *at = text.bytes; (at = memchr(at, '\r', (size_t)(end - at))); at++) {
        Text rest = {at, (size_t)(end - at)};
        count += !opens_with(rest, "\r\n") && !opens_with(rest, "\r\r\n");
    }
    return count;
}

size_t body_line(const Body *body, const char *at)
{
    return 1 + count_line_ends((Text){body->text.bytes, (size_t)(at - body->text.bytes)});
}

/* Files that people send in place of a table, by their first bytes. */
static bool check_signature(Text bytes, Error *err)
{
    static const struct {
        const char *signature, *advice;
    } files[] = {
        {"PK\x03\x04", "an xlsx workbook or a zip archive; save the sheet as CSV and send that"},
        {"\xD0\xCF\x11\xE0", "an xls workbook; save the sheet as CSV and send that"},
        {"PAR1\x15", "a Parquet file; write it as CSV and send that"},
        {"\x1F\x8B", "compressed; send the header Content-Encoding: gzip"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (opens_with(bytes, files[i].signature))
            return fail(err, ERR_MEDIA_TYPE, NULL, "the body is %s", files[i].advice);
    }
    return true;
}

static bool looks_like_json(Text text)
{
    text = text_trim(text);
    return opens_with(text, "{") || opens_with(text, "[");
}

/* Only a CSV has lines that can be passed over. */
static Remedy if_csv_follows(Text text, Remedy remedy)
{
    size_t first = line_length(text);
    return remedy_if(!looks_like_json((Text){text.bytes + first, text.length - first}), remedy);
}

/* What comes along when a table is copied from a page, and would hide its form. */
static bool check_preamble(Text text, Error *err)
{
    if (opens_with(text, "```")) {
        Text trimmed = text_trim(text);
        size_t closing = take_suffix(&trimmed, "\n```");
        return fail_at(err, ERR_MALFORMED, 1, NULL,
                       "line 1 is a Markdown code fence; remove it, and the one at the end") ||
               offer(err,
                     if_csv_follows(text, REMEDY("Skip the fence", count_option("skip_rows", 1),
                                                 count_option("skip_footer", closing))));
    }
    if (opens_with(text, "// "))
        return fail_at(err, ERR_MALFORMED, 1, NULL,
                       "line 1 is a comment, which neither JSON nor CSV allows; remove it") ||
               offer(err, if_csv_follows(text,
                                         REMEDY("Skip the comment", count_option("skip_rows", 1))));
    return true;
}

/* By its byte order mark, or the zero in its first character; NULL if it has neither. */
static const char *utf16_name(Text bytes)
{
    if (opens_with(bytes, "\xFF\xFE") || opens_with(bytes, "\xFE\xFF"))
        return "utf-16";
    if (bytes.length < 2 || (bytes.bytes[0] && bytes.bytes[1]))
        return NULL;
    return bytes.bytes[0] ? "utf-16le" : "utf-16be";
}

/* Common encodings in which the bytes from `bad` on are text. Which is right, the user must say. */
static bool offer_charsets(Text bytes, const char *bad, Error *err)
{
    static const char *const charsets[][2] = {
        {"Western European", "windows-1252"},
        {"Chinese (GBK)", "gbk"},
        {"Japanese (Shift JIS)", "cp932"},
        {"Cyrillic", "windows-1251"},
    };
    if (utf16_name(bytes))
        return offer(err, REMEDY("UTF-16", word_option("charset", utf16_name(bytes))));
    TRY(*bad != '\0');
    const char *start = bad;
    while (start > bytes.bytes && bad - start < CONVERSION_STEP / 2 && start[-1] != '\n')
        start--;
    size_t length = MIN((size_t)(bytes.bytes + bytes.length - start), CONVERSION_STEP), used;
    for (size_t i = 0, offered = 0; i < G_N_ELEMENTS(charsets) && offered < MAX_CHARSETS; i++) {
        g_autofree char *text = g_convert(start, (gssize)length, "UTF-8", charsets[i][1],
                                          length == CONVERSION_STEP ? &used : NULL, NULL, NULL);
        (void)offer(
            err, remedy_if(text, REMEDY(charsets[i][0], word_option("charset", charsets[i][1]))));
        offered += text != NULL;
    }
    return false;
}

static bool refuse_undecodable(size_t line, const char *charset, Error *err)
{
    return fail_at(err, ERR_INVALID, line, NULL,
                   "line %zu is not %.40s text; save the file as UTF-8, or name its encoding, as "
                   "with charset=latin1, charset=gbk or charset=utf-16",
                   line, charset);
}

/* In steps, and not by g_convert, so that the text is drawn from the budget. The last step has no
 * input: it flushes a letter that was held back in case an accent followed, as in windows-1258. */
static bool convert_with(GIConv converter, const char *charset, Body *body, Error *err)
{
    g_auto(Buffer) text = {0};
    char *in = (char *)body->text.bytes;
    size_t left = body->text.length;
    for (bool last = left == 0; !last;) {
        TRY(buffer_reserve(&text, CONVERSION_STEP, err));
        char *out = text.bytes + text.length;
        size_t room = CONVERSION_STEP;
        last = left == 0;
        bool stuck = g_iconv(converter, last ? NULL : &in, &left, &out, &room) == (size_t)-1 &&
                     errno != E2BIG;
        text.length += CONVERSION_STEP - room;
        /* Despite iconv(3), glibc's cp949 stops after a bad sequence, which may be at the end. */
        if (stuck)
            return refuse_undecodable(1 + count_line_ends(buffer_text(&text)), charset, err) ||
                   offer_charsets(body->text, left > 0 ? in : in - 1, err);
    }
    body_release(body, body->text);
    body->text.length = text.length;
    body->text.bytes = text.length > 0 ? buffer_give_to(&text, &body->arena) : "";
    return true;
}

static const char *iconv_name(const char *charset, Text bytes)
{
    if (g_ascii_strcasecmp(charset, "latin-1") == 0) /* Python's spelling, which iconv lacks */
        return "latin1";
    /* With no byte order mark, iconv would assume this machine's order. */
    if (g_ascii_strcasecmp(charset, "utf-16") == 0 && utf16_name(bytes))
        return utf16_name(bytes);
    return charset;
}

static bool convert(Body *body, const char *charset, Error *err)
{
    if (!*charset || g_ascii_strcasecmp(charset, "utf-8") == 0)
        return true;
    GIConv converter = g_iconv_open("UTF-8", iconv_name(charset, body->text));
    if ((intptr_t)converter == -1)
        return fail(err, ERR_INVALID, "charset",
                    "the charset \"%.*s\" is unknown; try latin1, windows-1252, gbk or utf-16",
                    TEXT_EXCERPT(text_of(charset)));
    bool converted = convert_with(converter, charset, body, err);
    g_iconv_close(converter);
    return converted;
}

static bool decode(Body *body, const char *content_type, Error *err)
{
    if (body->options->charset)
        return convert(body, body->options->charset, err);
    const char *parameters = strchr(content_type, ';');
    const char *named = parameters ? strcasestr(parameters, "charset=") : NULL;
    if (!named)
        return true;
    named += strlen("charset=");
    named += *named == '"';
    g_autofree char *charset = g_strndup(named, strcspn(named, "\"; "));
    return convert(body, charset, err);
}

/* Where a stretch begins: at a character's first byte, if the text is valid. */
static const char *stretch_start(Text text, size_t index)
{
    size_t at = MIN(index * STRETCH, text.length);
    for (int i = 0; i < 3 && at > 0 && at < text.length && (text.bytes[at] & 0xC0) == 0x80; i++)
        at++;
    return text.bytes + at;
}

/* Passes over ASCII a word at a time, since most tables hold nothing else. */
static bool check_stretch(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Body *body = context;
    const uint64_t ones = 0x0101010101010101;
    const char *start = stretch_start(body->text, index), *at = start, *bad;
    const char *end = stretch_start(body->text, index + 1);
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if ((word | (word - ones)) & ones << 7)
            break;
    }
    if (g_utf8_validate_len(at, (size_t)(end - at), &bad)) {
        body_release(body, (Text){start, (size_t)(end - start)});
        return true;
    }
    size_t line = body_line(body, bad);
    if (*bad != '\0')
        return refuse_undecodable(line, "UTF-8", err) || offer_charsets(body->text, bad, err);
    return fail_at(err, ERR_INVALID, line, NULL,
                   "line %zu holds a NUL byte; remove it, or if the file is UTF-16, add "
                   "charset=utf-16",
                   line) ||
           offer_charsets(body->text, bad, err);
}

static bool check_utf8(Body *body, Error *err)
{
    size_t stretches = chunks_of(body->text.length, STRETCH);
    return stretches == 1 ? check_stretch(body, 0, 0, err)
                          : parallel_for(stretches, check_stretch, body, err);
}

static bool is_type(Text type, const char *name)
{
    return type.length == strlen(name) && g_ascii_strncasecmp(type.bytes, name, type.length) == 0;
}

typedef enum { MEDIA_JSON, MEDIA_CSV, MEDIA_TSV, MEDIA_VAGUE } Media;

static bool media_of(const char *content_type, Media *out, Error *err)
{
    static const struct {
        const char *name;
        Media media;
    } types[] = {
        {"application/json", MEDIA_JSON},
        {"application/x-www-form-urlencoded", MEDIA_VAGUE},
        {"", MEDIA_VAGUE},
        {"text/csv", MEDIA_CSV},
        {"text/tab-separated-values", MEDIA_TSV},
        {"application/x-ndjson", MEDIA_JSON},
        {"application/ndjson", MEDIA_JSON},
        {"application/jsonl", MEDIA_JSON},
        {"application/jsonlines", MEDIA_JSON},
        {"application/csv", MEDIA_CSV},
        {"text/x-csv", MEDIA_CSV},
        {"text/comma-separated-values", MEDIA_CSV},
        {"application/vnd.ms-excel", MEDIA_CSV}, /* what browsers on Windows call a CSV */
        {"application/octet-stream", MEDIA_VAGUE},
        {"text/plain", MEDIA_VAGUE},
    };
    Text type = text_trim((Text){content_type, strcspn(content_type, ";")});
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (is_type(type, types[i].name)) {
            *out = types[i].media;
            return true;
        }
    }
    if (is_type(type, "multipart/form-data"))
        return fail(err, ERR_MEDIA_TYPE, NULL,
                    "the body is a multipart form; send the file itself, as with curl "
                    "--data-binary @FILE in place of -F");
    return fail(err, ERR_MEDIA_TYPE, NULL,
                "a table cannot be read from \"%.*s\"; send text/csv, text/tab-separated-values, "
                "application/json or application/x-ndjson",
                TEXT_EXCERPT(type));
}

bool body_open(Body *body, const Upload *upload, Error *err)
{
    const char *content_type = upload->content_type ? upload->content_type : "";
    body->text = upload->body.length > 0 ? upload->body : (Text){"", 0};
    body->options = upload->options ? upload->options : &default_read_options;
    body->mapping = upload->mapping;
    int format = body->options->format;
    Media media = MEDIA_VAGUE;
    TRY(check_signature(body->text, err));
    if (!media_of(content_type, &media, err)) {
        TRY(!strcasestr(content_type, "multipart/"));
        if (format == PARAM_UNSET)
            return offer(err, looks_like_json(body->text)
                                  ? REMEDY("Read as JSON", word_option("format", "json"))
                                  : REMEDY("Read as CSV", word_option("format", "csv")));
    }
    TRY(decode(body, content_type, err));
    body->text = text_without_bom(body->text);

    if (text_trim(body->text).length == 0)
        return fail(err, ERR_MALFORMED, NULL,
                    "the body is empty; send a file that holds a table (with curl, as "
                    "--data-binary @FILE)");
    if (body->options->skip_rows == PARAM_UNSET)
        TRY(check_preamble(body->text, err));
    body->is_tabbed = media == MEDIA_TSV;
    if (format == PARAM_UNSET || format == FORMAT_BASKETS)
        body->is_json =
            media == MEDIA_JSON || (media == MEDIA_VAGUE && looks_like_json(body->text));
    else
        body->is_json = format != FORMAT_CSV;
    return check_utf8(body, err);
}

/* Turns a body's bytes into UTF-8 text. */
#include "fitd/base/pool.h"
#include "fitd/math/delimited.h"
#include "remedies.h"

#include <errno.h>

enum { CONVERSION_STEP = 1 << 16, CHUNK_BYTES = 1 << 20 };

#define AS_CHARSET(label, name) REMEDY(label, word_option("charset", name))

/* Only the user knows the encoding, so the remedies are always the same common ones. UTF-16 comes
 * first if the text opens with its byte order mark. */
static bool refuse_undecodable(Text text, size_t line, const char *charset, Error *err)
{
    bool marked = starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF");
    Remedy western = AS_CHARSET("Western European", "windows-1252");
    Remedy wide = AS_CHARSET("UTF-16", "utf-16");
    return fail_at(err, ERR_INVALID, line, NULL,
                   "line %zu is not %.40s text; save the file as UTF-8, or name its encoding, as "
                   "with charset=latin1, charset=gbk or charset=utf-16",
                   line, charset) ||
           offer(err, marked ? wide : western, marked ? western : wide,
                 AS_CHARSET("Chinese (GBK)", "gbk"), AS_CHARSET("Japanese (Shift JIS)", "cp932"));
}

/* Converts in steps, and not with g_convert, so that the output is charged to the budget. The last
 * step has no input. It flushes a letter that iconv held back in case an accent followed. */
static bool convert_with(GIConv converter, const char *charset, UploadBody *body, Error *err)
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
        if (stuck)
            return refuse_undecodable(body->text,
                                      1 + delimited_kernels()->count_line_ends(buffer_text(&text)),
                                      charset, err);
    }
    body_release(body, body->text);
    body->text.length = text.length;
    body->text.bytes = text.length > 0 ? buffer_give_to(&text, &body->arena) : "";
    return true;
}

static bool convert(UploadBody *body, const char *charset, Error *err)
{
    if (!*charset || g_ascii_strcasecmp(charset, "utf-8") == 0)
        return true;
    GIConv converter = g_iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return fail(err, ERR_INVALID, "charset",
                    "the charset \"%.*s\" is unknown; try latin1, windows-1252, gbk or utf-16",
                    TEXT_EXCERPT(text_of(charset)));
    bool converted = convert_with(converter, charset, body, err);
    g_iconv_close(converter);
    return converted;
}

bool charset_decode(UploadBody *body, const char *content_type, Error *err)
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

/* The start of a chunk, moved forward to the first byte of a character. */
static const char *chunk_start(Text text, size_t index)
{
    size_t at = MIN(index * CHUNK_BYTES, text.length);
    for (int i = 0; i < 3 && at > 0 && at < text.length && (text.bytes[at] & 0xC0) == 0x80; i++)
        at++;
    return text.bytes + at;
}

/* Passes over ASCII in vectors, since most tables hold nothing else. */
static bool check_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const UploadBody *body = context;
    const char *start = chunk_start(body->text, index), *end = chunk_start(body->text, index + 1),
               *bad;
    const char *at =
        start + delimited_kernels()->ascii_length((Text){start, (size_t)(end - start)});
    if (g_utf8_validate_len(at, (size_t)(end - at), &bad)) {
        body_release(body, (Text){start, (size_t)(end - start)});
        return true;
    }
    size_t line = body_line(body, bad);
    if (*bad != '\0')
        return refuse_undecodable(body->text, line, "UTF-8", err);
    bool high_byte_first = (bad - body->text.bytes) % 2 == 0;
    Remedy little = AS_CHARSET("UTF-16, little-endian", "utf-16le");
    Remedy big = AS_CHARSET("UTF-16, big-endian", "utf-16be");
    return fail_at(err, ERR_INVALID, line, NULL,
                   "line %zu holds a NUL byte; remove it, or if the file is UTF-16, add "
                   "charset=utf-16",
                   line) ||
           offer(err, high_byte_first ? big : little, high_byte_first ? little : big);
}

bool charset_check_utf8(UploadBody *body, Error *err)
{
    size_t chunks = chunks_of(body->text.length, CHUNK_BYTES);
    return chunks == 1 ? check_chunk(body, 0, 0, err)
                       : parallel_for(chunks, check_chunk, body, err);
}

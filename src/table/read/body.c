#include "body.h"

#include "fitd/math/delimited.h"
#include "remedies.h"
#include "table/workbook/sheet.h"

#include <sys/mman.h>
#include <unistd.h>

void body_release(const UploadBody *body, Text part)
{
    if ((uintptr_t)part.bytes - (uintptr_t)body->mapping.bytes >= body->mapping.length)
        return;
    size_t lead = (uintptr_t)part.bytes % (size_t)getpagesize();
    madvise((char *)part.bytes - lead, lead + part.length, MADV_DONTNEED);
}

size_t body_count_byte(const UploadBody *body, char byte)
{
    size_t count = 0;
    for (size_t done = 0; done < body->text.length; done += RELEASE_STEP) {
        Text part = {body->text.bytes + done, MIN(body->text.length - done, RELEASE_STEP)};
        count += count_byte(part, byte);
        body_release(body, part);
    }
    return count;
}

size_t body_line(const UploadBody *body, const char *at)
{
    return 1 + delimited_kernels()->count_line_ends(
                   (Text){body->text.bytes, (size_t)(at - body->text.bytes)});
}

static bool looks_like_json(Text text)
{
    text = text_trim(text);
    return starts_with(text, "{") || starts_with(text, "[");
}

/* Whether the text opens as {" or [{" does, which no header would. */
static bool opens_with_key(Text text)
{
    text = text_trim(text);
    take_prefix(&text, "[");
    text = text_trim(text);
    return take_prefix(&text, "{") && starts_with(text_trim(text), "\"");
}

/* Skipping lines works only for a CSV, so the remedy is withheld if JSON follows the first line. */
static Remedy if_csv_follows(Text text, Remedy remedy)
{
    size_t first = line_length(text);
    return remedy_if(!looks_like_json((Text){text.bytes + first, text.length - first}), remedy);
}

/* Refuses a code fence or comment that was copied from a page along with the table. */
static bool check_preamble(Text text, Error *err)
{
    if (starts_with(text, "```")) {
        Text trimmed = text_trim(text);
        size_t closing = take_suffix(&trimmed, "\n```");
        return fail_at(err, ERR_MALFORMED, 1, NULL,
                       "line 1 is a Markdown code fence; remove it, and the one at the end") ||
               offer(err,
                     if_csv_follows(text, REMEDY("Skip the fence", count_option("skip_rows", 1),
                                                 count_option("skip_footer", closing))));
    }
    if (starts_with(text, "// "))
        return fail_at(err, ERR_MALFORMED, 1, NULL,
                       "line 1 is a comment, which neither JSON nor CSV allows; remove it") ||
               offer(err, if_csv_follows(text,
                                         REMEDY("Skip the comment", count_option("skip_rows", 1))));
    return true;
}

typedef enum { MEDIA_JSON, MEDIA_CSV, MEDIA_TSV, MEDIA_GENERIC } MediaKind;

static bool media_of(const char *content_type, MediaKind *out, Error *err)
{
    static const struct {
        const char *name;
        MediaKind media;
    } types[] = {
        {"application/json", MEDIA_JSON},
        {"application/x-www-form-urlencoded", MEDIA_GENERIC},
        {"", MEDIA_GENERIC},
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
        {"application/octet-stream", MEDIA_GENERIC},
        {"text/plain", MEDIA_GENERIC},
    };
    Text type = text_trim((Text){content_type, strcspn(content_type, ";")});
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (text_equal_any_case(type, types[i].name)) {
            *out = types[i].media;
            return true;
        }
    }
    if (text_equal_any_case(type, "multipart/form-data"))
        return fail(err, ERR_MEDIA_TYPE, NULL,
                    "the body is a multipart form; send the file itself, as with curl "
                    "--data-binary @FILE in place of -F");
    return fail(err, ERR_MEDIA_TYPE, NULL,
                "a table cannot be read from \"%.*s\"; send text/csv, text/tab-separated-values, "
                "application/json or application/x-ndjson",
                TEXT_EXCERPT(type));
}

bool body_open(UploadBody *body, const Upload *upload, Error *err)
{
    body->faults = upload->faults;
    const char *content_type = upload->content_type ? upload->content_type : "";
    body->text = upload->body.length > 0 ? upload->body : (Text){"", 0};
    body->options = upload->options ? upload->options : &default_read_options;
    body->mapping = upload->mapping;
    int format = body->options->format;
    MediaKind media = MEDIA_GENERIC;
    if (is_workbook(body->text))
        return workbook_open(body, err);
    TRY(check_signature(body->text, err));
    if (body->options->sheet)
        return fail(err, ERR_INVALID, "sheet", "the body is not an xlsx workbook; leave out sheet");
    if (!media_of(content_type, &media, err)) {
        if (strcasestr(content_type, "multipart/"))
            return false;
        if (format == PARAM_UNSET)
            return offer(err, looks_like_json(body->text) ? AS_JSON : AS_CSV);
    }
    TRY(charset_decode(body, content_type, err));
    body->text = text_without_bom(body->text);

    if (text_trim(body->text).length == 0)
        return fail(err, ERR_MALFORMED, NULL,
                    "the body is empty; send a file that holds a table (with curl, as "
                    "--data-binary @FILE)");
    if (body->options->skip_rows == PARAM_UNSET)
        TRY(check_preamble(body->text, err));
    if (format == PARAM_UNSET && media == MEDIA_CSV && opens_with_key(body->text))
        return fail(err, ERR_AMBIGUOUS, NULL,
                    "the Content-Type says CSV, but the body looks like JSON; add format=json, or "
                    "format=csv") ||
               offer(err, AS_JSON);
    body->is_tsv = media == MEDIA_TSV;
    if (format == PARAM_UNSET || format == FORMAT_BASKETS)
        body->is_json =
            media == MEDIA_JSON || (media == MEDIA_GENERIC && looks_like_json(body->text));
    else
        body->is_json = format != FORMAT_CSV;
    if (!body->is_json && format == PARAM_UNSET && !body->options->delimiter &&
        body->options->skip_rows == PARAM_UNSET)
        TRY(check_text_format(body->text, err));
    return charset_check_utf8(body, err);
}

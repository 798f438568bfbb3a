#include "body.h"

#include "fitd/base/budget.h"
#include "fitd/base/cancellation.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    MAX_SMALL_BODY = 64 << 10, /* may draw on the reserve that keeps predictions going */
    MAX_IN_MEMORY_BYTES = 4 << 20,
    SPOOL_STEP = 256 << 10,    /* large writes cost less for each byte */
    INFLATE_STEP = 64 << 10,   /* bytes in and out of zlib at a time */
    MAX_EXPANSION_RATIO = 100, /* real tables compress by far less */
    MAX_RESERVE_RATIO = 32,    /* of the room that is reserved to the bytes that have come */
    GZIP_OR_ZLIB = 32,         /* added to zlib's window bits */
};

bool body_check_length(const HttpBody *body, size_t length, Error *err)
{
    if (length <= body->limit)
        return true;
    return fail(err, ERR_TOO_LARGE, NULL,
                "the body is larger than %zu bytes, counted after any decompression; send less, or "
                "raise the max-body setting",
                body->limit);
}

static bool spool_failed(Error *err)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return fail(err, ERR_DISK_FULL, NULL,
                    "the disk has no room for the body; free some space in the data folder");
    return fail(err, ERR_UNAVAILABLE, NULL,
                "the body cannot be kept in the data folder (%s); try again later",
                g_strerror(errno));
}

static bool spool_write(const HttpBody *body, Text text, Error *err)
{
    for (size_t done = 0; done < text.length;) {
        ssize_t written = write(body->file, text.bytes + done, text.length - done);
        if (written < 0)
            return spool_failed(err);
        done += (size_t)written;
    }
    return true;
}

static bool spool_begin(HttpBody *body, Error *err)
{
    g_autofree char *path = g_build_filename(body->spool_dir, "body-XXXXXX", NULL);
    body->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (body->file < 0)
        return spool_failed(err);
    unlink(path);
    body->spooled = true;
    TRY(spool_write(body, buffer_text(&body->memory), err));
    buffer_clear(&body->memory);
    return true;
}

static bool budget_has_room(size_t bytes)
{
    return budget_used() + bytes <= budget_unreserved() / 2;
}

static bool spool_flush(HttpBody *body, Error *err)
{
    TRY(spool_write(body, buffer_text(&body->memory), err));
    body->memory.length = 0;
    return true;
}

static bool spool_append(HttpBody *body, Text text, Error *err)
{
    if (body->memory.length + text.length >= SPOOL_STEP)
        TRY(spool_flush(body, err));
    if (text.length < SPOOL_STEP && budget_has_room(SPOOL_STEP) &&
        buffer_append(&body->memory, text.bytes, text.length, err))
        return true;
    return spool_flush(body, err) && spool_write(body, text, err);
}

static bool fits_in_memory(size_t length)
{
    return length <= MAX_SMALL_BODY || (length <= MAX_IN_MEMORY_BYTES && budget_has_room(length));
}

/* Writing a large body to a file and mapping it costs nearly as much as parsing it. So it stays in
 * memory if it is a small part of a budget that is mostly free. */
static bool has_plenty_for(size_t length)
{
    enum { MAX_SIZE_DIVISOR = 16, MAX_USE_DIVISOR = 4 };
    return length <= budget_unreserved() / MAX_SIZE_DIVISOR &&
           budget_used() + length <= budget_unreserved() / MAX_USE_DIVISOR;
}

/* Growing step by step would copy a batch of rows several times, and fault in new pages. A client
 * must send a part of what it declares before the rest is reserved. The block is a new one, since
 * only those get huge pages. */
static void reserve_declared(HttpBody *body, size_t length)
{
    size_t declared = body->declared;
    Buffer whole = {0};
    Error ignored; /* the body may still fit, or else be spooled */
    if (length >= declared || length < MIN(declared / MAX_RESERVE_RATIO, MAX_IN_MEMORY_BYTES) ||
        !(fits_in_memory(declared) || has_plenty_for(declared)) ||
        !buffer_reserve(&whole, declared, &ignored))
        return;
    whole.length = body->length;
    memcpy(whole.bytes, buffer_text(&body->memory).bytes, whole.length);
    buffer_clear(&body->memory);
    body->memory = whole;
    body->reserved = true;
    body->prefault = prefault_start(whole.bytes, declared);
}

bool body_append(HttpBody *body, const char *bytes, size_t count, Error *err)
{
    size_t length = body->length + count;
    TRY(body_check_length(body, length, err));
    if (!body->spooled && !body->reserved)
        reserve_declared(body, length);
    if (!body->spooled && !((body->reserved || fits_in_memory(length)) &&
                            buffer_append(&body->memory, bytes, count, err)))
        TRY(spool_begin(body, err));
    if (body->spooled)
        TRY(spool_append(body, (Text){bytes, count}, err));
    body->length = length;
    return true;
}

bool body_is_large(const HttpBody *body)
{
    return body->spooled || body->length > MAX_IN_MEMORY_BYTES;
}

bool body_spool(HttpBody *body, Text text, Error *err)
{
    TRY(body->spooled || spool_begin(body, err));
    TRY(spool_flush(body, err) && spool_write(body, text, err));
    body->length += text.length;
    return true;
}

bool body_text(HttpBody *body, Text *out, Error *err)
{
    if (body->spooled && !body->mapping) {
        TRY(spool_flush(body, err));
        buffer_clear(&body->memory);
        body->mapping = mappings_add(body->mappings, body->file, body->length);
        if (!body->mapping)
            return spool_failed(err);
    }
    *out = body->spooled ? (Text){body->mapping, body->length} : buffer_text(&body->memory);
    return true;
}

/* Refuses a decompression bomb. A few kilobytes could otherwise fill the disk with a table that
 * would never fit in memory. */
static bool check_expansion(size_t compressed, size_t plain, Error *err)
{
    return plain / MAX_EXPANSION_RATIO <= compressed || plain <= budget_unreserved() / 2 ||
           fail(err, ERR_TOO_LARGE, NULL,
                "the body expands over %d times, to more than the memory limit leaves room for; "
                "send less, or send it uncompressed",
                MAX_EXPANSION_RATIO);
}

/* zlib has a message only for Z_DATA_ERROR. With room to write, Z_BUF_ERROR is a lack of input. */
static bool refuse_stream(const z_stream *stream, int status, bool follows_another, Error *err)
{
    if (status == Z_MEM_ERROR)
        g_error("out of memory");
    if (follows_another && stream->total_out == 0)
        return fail(err, ERR_MALFORMED, NULL,
                    "other bytes follow the end of the body's gzip or deflate data; send it with "
                    "nothing added, not even a line end");
    if (status == Z_NEED_DICT)
        return fail(err, ERR_MALFORMED, NULL,
                    "the body's deflate data needs a preset dictionary; compress it without one");
    return fail(err, ERR_MALFORMED, NULL,
                "the body is not whole gzip data, or deflate data with a zlib header (%s); send it "
                "with curl's --data-binary, or drop Content-Encoding if it is not compressed",
                status == Z_DATA_ERROR ? stream->msg : "it ends early");
}

static bool inflate_all(z_stream *stream, Text compressed, HttpBody *plain, Error *err)
{
    const Bytef *end = (const Bytef *)compressed.bytes + compressed.length;
    stream->next_in = (const Bytef *)compressed.bytes;
    char piece[INFLATE_STEP];
    for (bool follows_another = false;;) {
        stream->avail_in = (uInt)MIN(end - stream->next_in, INFLATE_STEP);
        stream->next_out = (Bytef *)piece;
        stream->avail_out = sizeof piece;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return refuse_stream(stream, status, follows_another, err);
        if (stream->avail_out < sizeof piece)
            TRY(body_append(plain, piece, sizeof piece - stream->avail_out, err));
        TRY(cancellation_check(err));
        TRY(check_expansion(compressed.length, plain->length, err));
        if (status == Z_STREAM_END && stream->next_in == end)
            return true;
        if (status == Z_STREAM_END) { /* gzip files may be joined end to end */
            inflateReset(stream);
            follows_another = true;
        }
    }
}

bool body_inflate(HttpBody *body, size_t limit, Error *err)
{
    Text compressed;
    TRY(body_text(body, &compressed, err));
    z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + GZIP_OR_ZLIB) != Z_OK)
        g_error("out of memory");
    g_auto(HttpBody) other = body_new(limit, body->spool_dir, body->mappings);
    bool inflated = inflate_all(&stream, compressed, &other, err);
    inflateEnd(&stream);
    TRY(inflated);

    HttpBody plain = other;
    other = *body;
    *body = plain;
    return true;
}

void body_clear(HttpBody *body)
{
    if (body->mapping)
        mappings_remove(body->mappings, (Text){body->mapping, body->length});
    if (body->spooled)
        close(body->file);
    g_clear_pointer(&body->prefault, prefault_stop);
    buffer_clear(&body->memory);
    *body = body_new(body->limit, body->spool_dir, body->mappings);
}

/* Holds a request's body as it arrives, or a reply that waits to be read. The bytes stay in
 * memory while they are few and the budget has room, and are then spooled to an unlinked file. */
#pragma once

#include "fitd/base/buffer.h"
#include "fitd/base/prefault.h"
#include "mappings.h"

typedef struct {
    size_t limit;
    const char *spool_dir;
    Mappings *mappings; /* maps all bodies' files, and limits their resident pages */
    size_t length;
    size_t declared;    /* the length that the headers give, or 0 */
    Buffer memory;      /* once spooled, the bytes that are not yet in the file */
    bool reserved;      /* `memory` has room for the declared length */
    Prefault *prefault; /* of that room; may be NULL */
    bool spooled;
    int file;
    const char *mapping; /* the file in memory, once body_text has been called */
} HttpBody;

static inline HttpBody body_new(size_t limit, const char *spool_dir, Mappings *mappings)
{
    return (HttpBody){.limit = limit, .spool_dir = spool_dir, .mappings = mappings};
}

/* Refuses a declared length that is past the limit, before any of it is read. */
bool body_check_length(const HttpBody *body, size_t length, Error *err);
bool body_append(HttpBody *body, const char *bytes, size_t count, Error *err);

/* Whether it is in a file, or would be but for plenty of memory. */
bool body_is_large(const HttpBody *body);

/* Appends straight to the file. */
bool body_spool(HttpBody *body, Text text, Error *err);

/* The whole body, valid until it is cleared. Nothing may be appended afterwards. */
bool body_text(HttpBody *body, Text *out, Error *err);

/* Decompresses a gzip or zlib body in place. Fails if the result would pass `limit` bytes. */
bool body_inflate(HttpBody *body, size_t limit, Error *err);

void body_clear(HttpBody *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpBody, body_clear)

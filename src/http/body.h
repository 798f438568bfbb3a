/* A request's body as it arrives: in memory while it is small and the budget has room, and from
 * then on in an unlinked file. */
#pragma once

#include "fitd/base/buffer.h"

typedef struct {
    size_t limit;
    const char *spool_dir;
    size_t length;
    Buffer memory; /* once spooled, the bytes that are not yet in the file */
    bool spooled;
    int file;
    void *mapping;
} Body;

static inline Body body_new(size_t limit, const char *spool_dir)
{
    return (Body){.limit = limit, .spool_dir = spool_dir};
}

/* Refuses a declared length that is past the limit, before any of it is read. */
bool body_expect(const Body *body, size_t length, Error *err);
bool body_append(Body *body, const char *bytes, size_t count, Error *err);

/* Appends straight to the file. */
bool body_spool(Body *body, Text text, Error *err);

/* The whole body, valid until it is cleared. Nothing may be appended afterwards. */
bool body_text(Body *body, Text *out, Error *err);

/* Replaces gzip or zlib data with what it holds, unless that is more than `limit` bytes. */
bool body_inflate(Body *body, size_t limit, Error *err);

void body_clear(Body *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

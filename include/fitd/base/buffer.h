/* A growable array of bytes, charged to the budget. {0} is an empty buffer. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    char *bytes; /* aligned as by malloc, so it can hold an array of any plain type */
    size_t length;
    size_t capacity;
} Buffer;

bool buffer_grow(Buffer *buffer, size_t extra, Error *err);

/* Makes room for `extra` bytes past the length. */
static inline bool buffer_reserve(Buffer *buffer, size_t extra, Error *err)
{
    return extra < buffer->capacity - buffer->length || buffer_grow(buffer, extra, err);
}

static inline bool buffer_append(Buffer *buffer, const void *bytes, size_t count, Error *err)
{
    TRY(buffer_reserve(buffer, count, err));
    if (count > 0)
        memcpy(buffer->bytes + buffer->length, bytes, count);
    buffer->length += count;
    return true;
}

/* Leaves a terminator just past the length. */
bool buffer_printf(Buffer *buffer, Error *err, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline Text buffer_text(const Buffer *buffer)
{
    return (Text){buffer->bytes ? buffer->bytes : "", buffer->length};
}

/* Hands the bytes over to the arena, without their spare capacity, and empties the buffer. */
void *buffer_give_to(Buffer *buffer, Arena *arena);

void buffer_clear(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

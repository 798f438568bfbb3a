#include "fitd/base/buffer.h"

#include "fitd/base/heap.h"

enum { FIRST_CAPACITY = 512 };

bool buffer_grow(Buffer *buffer, size_t extra, Error *err)
{
    /* The one byte more leaves room for a terminator. */
    size_t needed = buffer->length + MIN(extra, SIZE_MAX / 2) + 1;
    size_t capacity = MAX(needed, MAX(FIRST_CAPACITY, buffer->capacity + buffer->capacity / 2));
    char *bytes = heap_grow(buffer->bytes, buffer->capacity, capacity, err);
    TRY(bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool buffer_printf(Buffer *buffer, Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *printed = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TRY(buffer_append(buffer, printed, strlen(printed), err));
    buffer->bytes[buffer->length] = '\0';
    return true;
}

static void buffer_free(void *buffer)
{
    buffer_clear(buffer);
    g_free(buffer);
}

void *buffer_give_to(Buffer *buffer, Arena *arena)
{
    if (buffer->capacity > buffer->length + FIRST_CAPACITY) {
        buffer->bytes = heap_shrink(buffer->bytes, buffer->capacity, buffer->length + 1);
        buffer->capacity = buffer->length + 1;
    }
    void *bytes = buffer->bytes;
    arena_adopt(arena, g_memdup2(buffer, sizeof *buffer), buffer_free);
    *buffer = (Buffer){0};
    return bytes;
}

void buffer_clear(Buffer *buffer)
{
    heap_free(buffer->bytes, buffer->capacity);
    *buffer = (Buffer){0};
}

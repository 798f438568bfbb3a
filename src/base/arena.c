#include "fitd/base/arena.h"

#include "fitd/base/heap.h"

#include <sanitizer/asan_interface.h>

enum { CACHE_LINE = 64, SMALL_ALLOCATION = 4096, SHARED_BLOCK = 8192 };

/* The header of a block of memory, or a record of an adopted object. */
typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t bytes;
    GDestroyNotify destroy;
    void *object;
} ArenaBlock;

enum { OVERHEAD = sizeof(ArenaBlock) + CACHE_LINE };

/* Returns the block's first aligned byte. AddressSanitizer is told that none is in use yet. */
static char *push_block(Arena *arena, ArenaBlock *block, size_t bytes)
{
    *block = (ArenaBlock){.older = arena->blocks, .bytes = bytes};
    arena->blocks = block;
    char *start = (char *)(block + 1);
    ASAN_POISON_MEMORY_REGION(start, bytes - sizeof *block);
    return start + -(uintptr_t)start % CACHE_LINE;
}

static void *alloc_large(Arena *arena, size_t bytes, Error *err)
{
    size_t total = MIN(bytes, SIZE_MAX - OVERHEAD) + OVERHEAD;
    ArenaBlock *block = heap_zeroed(total, err);
    if (!block)
        return NULL;
    char *memory = push_block(arena, block, total);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size, Error *err)
{
    size_t bytes = saturating_mul(count, size);
    if (bytes > SMALL_ALLOCATION)
        return alloc_large(arena, bytes, err);

    size_t padded = chunks_of(MAX(bytes, 1), CACHE_LINE) * CACHE_LINE;
    if (padded > arena->spare_bytes) {
        ArenaBlock *block = heap_grow(NULL, 0, SHARED_BLOCK + OVERHEAD, err);
        if (!block)
            return NULL;
        arena->spare = push_block(arena, block, SHARED_BLOCK + OVERHEAD);
        arena->spare_bytes = SHARED_BLOCK;
    }
    char *memory = arena->spare;
    arena->spare += padded;
    arena->spare_bytes -= padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memset(memory, 0, bytes);
}

char *arena_text(Arena *arena, Text text, Error *err)
{
    char *copy = arena_alloc(arena, text.length + 1, 1, err);
    if (copy && text.length > 0)
        memcpy(copy, text.bytes, text.length);
    return copy;
}

char *arena_printf(Arena *arena, Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *printed = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text_of(printed), err);
}

void arena_adopt(Arena *arena, void *object, GDestroyNotify destroy)
{
    ArenaBlock *block = g_new(ArenaBlock, 1);
    *block = (ArenaBlock){.older = arena->blocks, .destroy = destroy, .object = object};
    arena->blocks = block;
}

size_t arena_bytes(const Arena *arena)
{
    size_t bytes = 0;
    for (const ArenaBlock *block = arena->blocks; block; block = block->older)
        bytes += block->bytes;
    return bytes;
}

void arena_clear(Arena *arena)
{
    for (ArenaBlock *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        if (block->destroy) {
            block->destroy(block->object);
            g_free(block);
        } else {
            heap_free(block, block->bytes);
        }
    }
    *arena = (Arena){0};
}

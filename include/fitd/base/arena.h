/* Budgeted allocations that are freed together. An arena belongs to one thread at a time.
 *
 *     g_auto(Arena) arena = {0};
 *     double *sums;
 *     TRY(ARENA_NEW(&arena, sums, count, err));
 */
#pragma once

#include "fitd/base/error.h"
#include "fitd/base/text.h"

typedef struct {
    struct ArenaBlock *blocks;
    char *spare; /* the unused end of the newest block of small allocations */
    size_t spare_bytes;
} Arena;

/* The memory is zeroed and aligned to a cache line. Success is never NULL, even for a count of
 * 0. */
void *arena_alloc(Arena *arena, size_t count, size_t size, Error *err);
#define ARENA_NEW(arena, pointer, count, err)                                                      \
    (((pointer) = arena_alloc(arena, count, sizeof *(pointer), err)) != NULL)

/* A copy of the listed items, each of `size` bytes; NULL on failure. */
static inline void *arena_gather(Arena *arena, const void *items, size_t size,
                                 const uint32_t *listed, size_t count, Error *err)
{
    char *copy = arena_alloc(arena, count, size, err);
    for (size_t i = 0; copy && i < count; i++)
        memcpy(copy + i * size, (const char *)items + listed[i] * size, size);
    return copy;
}

/* Each returns a terminated string in the arena, or NULL on failure. */
char *arena_text(Arena *arena, Text text, Error *err);
char *arena_printf(Arena *arena, Error *err, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Has the arena call destroy(object) when it is cleared, newest first. */
void arena_adopt(Arena *arena, void *object, GDestroyNotify destroy);

/* The bytes that the arena has charged to the budget, not counting adopted objects. */
size_t arena_bytes(const Arena *arena);

void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)

/* A product that saturates, so that an overflow becomes a refused allocation. */
static inline size_t saturating_mul(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* How many chunks of `chunk` cover `count`. */
static inline size_t chunks_of(size_t count, size_t chunk)
{
    return count / chunk + (count % chunk != 0);
}

/* Eviction follows the clock algorithm: a hand goes round the slots and takes the first that the
 * last two rounds did not use. That is close to evicting the least recently used row, and needs no
 * list. */
#include "cache.h"

RowCache cache_new(size_t variables, size_t bytes, Arena *arena)
{
    RowCache cache = {
        .capacity = MIN(bytes / sizeof(double), variables * round_up_to_panels(variables)),
        .variables = variables,
    };
    Error refusal;
    bool granted = cache.capacity > 0 && ARENA_NEW(arena, cache.slot_of, variables, &refusal) &&
                   ARENA_NEW(arena, cache.owners, variables, &refusal) &&
                   ARENA_NEW(arena, cache.last_rounds, variables, &refusal) &&
                   ARENA_NEW(arena, cache.memory, cache.capacity, &refusal);
    return granted ? cache : (RowCache){0};
}

void cache_reset(RowCache *cache, size_t row_length)
{
    cache->row_length = round_up_to_panels(MAX(row_length, 1));
    cache->slots = MIN(cache->capacity / cache->row_length, cache->variables);
    cache->used = cache->hand = 0;
}

static bool holds(const RowCache *cache, size_t variable)
{
    return cache->used > 0 && cache->slot_of[variable] < cache->used &&
           cache->owners[cache->slot_of[variable]] == variable;
}

static double *use_slot(RowCache *cache, size_t slot)
{
    cache->last_rounds[slot] = cache->round;
    return cache->memory + slot * cache->row_length;
}

static size_t vacant_slot(RowCache *cache)
{
    if (cache->used < cache->slots)
        return cache->used++;
    for (size_t tried = 0; tried < cache->slots; tried++) {
        cache->hand = (cache->hand + 1) % cache->slots;
        if (cache->last_rounds[cache->hand] + 1 < cache->round)
            return cache->hand;
    }
    return NOT_FOUND;
}

void cache_fetch(RowCache *cache, Subset variables, CachedRow *rows)
{
    cache->round++;
    for (size_t i = 0; i < variables.count; i++) {
        uint32_t variable = variables.items[i];
        bool is_filled = holds(cache, variable);
        rows[i] =
            (CachedRow){is_filled ? use_slot(cache, cache->slot_of[variable]) : NULL, is_filled};
    }
    for (size_t i = 0; i < variables.count; i++) {
        if (rows[i].is_filled)
            continue;
        size_t slot = vacant_slot(cache);
        if (slot == NOT_FOUND)
            return;
        cache->slot_of[variables.items[i]] = (uint32_t)slot;
        cache->owners[slot] = variables.items[i];
        rows[i].values = use_slot(cache, slot);
    }
}

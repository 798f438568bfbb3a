/* A radix sort from the least digit up, on keys that order as the doubles do. */
#include "fitd/math/sort.h"

enum { DIGIT_BITS = 11, BUCKETS = 1 << DIGIT_BITS, DIGITS = 6 };

static size_t digit_of(uint64_t key, size_t digit)
{
    return key >> (digit * DIGIT_BITS) & (BUCKETS - 1);
}

typedef struct {
    uint64_t *keys;
    uint32_t *indices;
} Run;

/* `starts` comes as the count of each bucket. */
static void deal(Run from, Run to, size_t count, size_t digit, uint32_t *starts)
{
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint32_t size = starts[bucket];
        starts[bucket] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = starts[digit_of(from.keys[i], digit)]++;
        to.keys[place] = from.keys[i];
        to.indices[place] = from.indices[i];
    }
}

bool sort_order(const double *values, size_t count, uint32_t *order, Error *err)
{
    g_auto(Arena) arena = {0};
    Run sorted = {.indices = order}, spare;
    uint32_t(*counts)[BUCKETS];
    TRY(ARENA_NEW(&arena, sorted.keys, count, err) && ARENA_NEW(&arena, counts, DIGITS, err));
    TRY(ARENA_NEW(&arena, spare.keys, count, err) && ARENA_NEW(&arena, spare.indices, count, err));
    for (size_t i = 0; i < count; i++) {
        sorted.keys[i] = sort_key(values[i]);
        order[i] = (uint32_t)i;
        for (size_t digit = 0; digit < DIGITS; digit++)
            counts[digit][digit_of(sorted.keys[i], digit)]++;
    }
    for (size_t digit = 0; count > 0 && digit < DIGITS; digit++) {
        if (counts[digit][digit_of(sorted.keys[0], digit)] == count)
            continue; /* every key has the same digit here */
        deal(sorted, spare, count, digit, counts[digit]);
        Run dealt = spare;
        spare = sorted;
        sorted = dealt;
    }
    if (sorted.indices != order)
        memcpy(order, sorted.indices, count * sizeof *order);
    return true;
}

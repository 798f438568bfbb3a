#include "fitd/math/sort.h"

enum { MAX_DIGIT_BITS = 11, FEW_KEYS = 16 };

static void counting_sort_pass(const uint64_t *from, uint64_t *to, size_t count, unsigned shift,
                               unsigned bits)
{
    uint32_t starts[1 << MAX_DIGIT_BITS], total = 0;
    size_t mask = ((size_t)1 << bits) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[from[i] >> shift & mask]++;
    for (size_t digit = 0; digit <= mask; digit++) {
        uint32_t size = starts[digit];
        starts[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & mask]++] = from[i];
}

static bool in_order(const uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1])
            return false;
    return true;
}

static void sort_by_insertion(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place > 0 && key < keys[place - 1]; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* A least-significant-digit radix sort. Digits are narrower when there are few keys, so that
 * clearing the buckets does not dominate. */
uint64_t *sort_by_high_half(uint64_t *keys, uint64_t *spare, size_t count, unsigned bits)
{
    if (count <= FEW_KEYS)
        sort_by_insertion(keys, count);
    if (in_order(keys, count))
        return keys;

    size_t digits = chunks_of(bits, MIN(g_bit_storage(count) + 1, MAX_DIGIT_BITS));
    unsigned digit_bits = (unsigned)chunks_of(bits, digits);
    for (unsigned done = 0; done < bits; done += digit_bits) {
        counting_sort_pass(keys, spare, count, 32 + done, digit_bits);
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

/* Sorts a run of keys whose values have equal high halves by their low halves. */
static void break_ties(const double *values, uint64_t *keys, uint64_t *spare, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = sort_key(values[(uint32_t)keys[i]]) << 32 | (uint32_t)keys[i];
    if (sort_by_high_half(keys, spare, count, 32) == spare)
        memcpy(keys, spare, count * sizeof *keys);
}

/* The high halves of most values tell them apart, which saves half the passes of a radix sort. */
bool sort_order(const double *values, size_t count, uint32_t *order, Error *err)
{
    g_auto(Arena) arena = {0};
    uint64_t *buffer;
    TRY(ARENA_NEW(&arena, buffer, 2 * count, err));
    for (size_t i = 0; i < count; i++)
        buffer[i] = sort_key(values[i]) >> 32 << 32 | i;
    uint64_t *keys = sort_by_high_half(buffer, buffer + count, count, 32);
    uint64_t *spare = keys == buffer ? buffer + count : buffer;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && keys[end] >> 32 == keys[first] >> 32)
            end++;
        if (end - first > 1)
            break_ties(values, keys + first, spare, end - first);
    }
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)keys[i];
    return true;
}

int compare_u32(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

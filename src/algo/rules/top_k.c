#include "top_k.h"

#include "fitd/math/rng.h"

#include <math.h>
#include <stdlib.h>

bool top_k_init(TopK *top, size_t max_entries, size_t offset, size_t limit, Arena *arena,
                Error *err)
{
    offset = MIN(offset, max_entries);
    size_t end = offset + MIN(limit, max_entries - offset);
    *top = (TopK){.offset = offset,
                  .end = end,
                  .capacity = MIN(2 * end, max_entries) + 1,
                  .cutoff = -INFINITY};
    return ARENA_NEW(arena, top->entries, top->capacity, err);
}

static bool precedes(ScoredIndex a, ScoredIndex b)
{
    return a.score > b.score || (a.score == b.score && a.index < b.index);
}

static int compare_scored(const void *a, const void *b)
{
    ScoredIndex x = *(const ScoredIndex *)a, y = *(const ScoredIndex *)b;
    return precedes(y, x) - precedes(x, y);
}

/* Quickselect (Hoare, 1961): moves the entry that belongs at `place` there, between those that
 * precede it and those that follow. */
static void quickselect(ScoredIndex *entries, size_t count, size_t place)
{
    Rng rng = rng_stream(0, count);
    for (size_t first = 0, end = count; place < end && end - first > 1;) {
        size_t chosen = first + rng_below(&rng, end - first), border = first;
        ScoredIndex pivot = entries[chosen];
        entries[chosen] = entries[end - 1];
        for (size_t i = first; i < end - 1; i++) {
            ScoredIndex entry = entries[i];
            entries[i] = entries[border];
            entries[border] = entry;
            border += precedes(entry, pivot);
        }
        entries[end - 1] = entries[border];
        entries[border] = pivot;
        if (place <= border)
            end = border;
        else
            first = border + 1;
    }
}

void top_k_push(TopK *top, uint32_t index, double score)
{
    top->total++;
    if (score <= top->cutoff)
        return;
    top->entries[top->count++] = (ScoredIndex){score, index};
    if (top->count == top->capacity) {
        quickselect(top->entries, top->count, top->end);
        top->cutoff = top->entries[top->end].score;
        top->count = top->end;
    }
}

const ScoredIndex *top_k_page(TopK *top, size_t *count)
{
    size_t end = MIN(top->end, top->count), first = MIN(top->offset, end);
    quickselect(top->entries, top->count, end);
    quickselect(top->entries, end, first);
    qsort(top->entries + first, end - first, sizeof(ScoredIndex), compare_scored);
    *count = end - first;
    return top->entries + first;
}

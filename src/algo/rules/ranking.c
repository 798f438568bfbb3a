#include "ranking.h"

#include "fitd/math/rng.h"

#include <math.h>
#include <stdlib.h>

bool ranking_init(Ranking *ranking, size_t most, size_t offset, size_t limit, Arena *arena,
                  Error *err)
{
    offset = MIN(offset, most);
    size_t end = offset + MIN(limit, most - offset);
    *ranking = (Ranking){
        .offset = offset, .end = end, .capacity = MIN(2 * end, most) + 1, .floor = -INFINITY};
    return ARENA_NEW(arena, ranking->entries, ranking->capacity, err);
}

static bool precedes(Ranked a, Ranked b)
{
    return a.score > b.score || (a.score == b.score && a.index < b.index);
}

static int compare_ranked(const void *a, const void *b)
{
    Ranked x = *(const Ranked *)a, y = *(const Ranked *)b;
    return precedes(y, x) - precedes(x, y);
}

/* Quickselect (Hoare, 1961): moves the entry that belongs at `place` there, between those that
 * precede it and those that follow. */
static void settle(Ranked *entries, size_t count, size_t place)
{
    Rng rng = rng_stream(0, count);
    for (size_t first = 0, end = count; place < end && end - first > 1;) {
        size_t chosen = first + rng_below(&rng, end - first), border = first;
        Ranked pivot = entries[chosen];
        entries[chosen] = entries[end - 1];
        for (size_t i = first; i < end - 1; i++) {
            Ranked entry = entries[i];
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

void ranking_offer(Ranking *ranking, uint32_t index, double score)
{
    ranking->total++;
    if (score <= ranking->floor)
        return;
    ranking->entries[ranking->count++] = (Ranked){score, index};
    if (ranking->count == ranking->capacity) {
        settle(ranking->entries, ranking->count, ranking->end);
        ranking->floor = ranking->entries[ranking->end].score;
        ranking->count = ranking->end;
    }
}

const Ranked *ranking_page(Ranking *ranking, size_t *count)
{
    size_t end = MIN(ranking->end, ranking->count), first = MIN(ranking->offset, end);
    settle(ranking->entries, ranking->count, end);
    settle(ranking->entries, end, first);
    qsort(ranking->entries + first, end - first, sizeof(Ranked), compare_ranked);
    *count = end - first;
    return ranking->entries + first;
}

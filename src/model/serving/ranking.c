#include "ranking.h"

#include <math.h>

bool ranking_init(Ranking *ranking, size_t wanted, Arena *arena, Error *err)
{
    *ranking = (Ranking){.wanted = MAX(wanted, 1)};
    return ARENA_NEW(arena, ranking->items, 2 * ranking->wanted, err);
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void keep_highest(Ranking *ranking)
{
    qsort(ranking->items, ranking->count, sizeof *ranking->items, compare_ranked);
    ranking->count = MIN(ranking->count, ranking->wanted);
}

void ranking_add(Ranking *ranking, double score, size_t index)
{
    if (ranking->has_cutoff && !(score > ranking->items[ranking->wanted - 1].score))
        return;
    ranking->items[ranking->count++] = (Ranked){isnan(score) ? -INFINITY : score, (uint32_t)index};
    if (ranking->count == 2 * ranking->wanted) {
        keep_highest(ranking);
        ranking->has_cutoff = true;
    }
}

size_t ranking_finish(Ranking *ranking)
{
    keep_highest(ranking);
    size_t count = ranking->count;
    ranking->count = 0;
    ranking->has_cutoff = false;
    return count;
}

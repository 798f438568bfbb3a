/* Finds the items with the highest scores, in memory that does not grow with the items seen. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    double score;
    uint32_t index;
} Ranked;

typedef struct {
    Ranked *items; /* with room for twice as many as are wanted */
    size_t count, wanted;
    bool has_cutoff; /* the first `wanted` are in order, and a new item must beat the last */
} Ranking;

bool ranking_init(Ranking *ranking, size_t wanted, Arena *arena, Error *err);

/* Indices must come in ascending order. Of equal scores the first ranks higher, and NaN is last. */
void ranking_add(Ranking *ranking, double score, size_t index);

/* Sorts `items`, highest first, and returns how many there are. The next item that is added
 * begins a new ranking. */
size_t ranking_finish(Ranking *ranking);

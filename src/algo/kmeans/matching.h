/* The assignment problem on a sparse table: a bipartite matching of the greatest total weight. */
#pragma once

#include "fitd/base/progress.h"

#include <stddef.h>
#include <stdint.h>

#define UNMATCHED UINT32_MAX

typedef struct {
    uint32_t right, weight;
} Edge;

/* Each side has `vertices`. The edges of left vertex i are from starts[i] up to starts[i + 1]. */
typedef struct {
    size_t vertices;
    const size_t *starts;
    const Edge *edges;
} Bipartite;

/* Gives each left vertex its right one, or UNMATCHED. */
bool match_heaviest(Bipartite graph, Progress progress, uint32_t *right_of, Error *err);

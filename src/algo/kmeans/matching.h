/* The assignment problem on a sparse table: a bipartite matching of the greatest total weight. */
#pragma once

#include "fitd/base/progress.h"

#include <stddef.h>
#include <stdint.h>

#define UNMATCHED UINT32_MAX

typedef struct {
    uint32_t right, weight;
} BipartiteEdge;

/* Each side has `vertices` vertices. The edges of left vertex i run from starts[i] up to starts[i +
 * 1]. */
typedef struct {
    size_t vertices;
    const size_t *starts;
    const BipartiteEdge *edges;
} BipartiteGraph;

/* Sets right_of[i] to the right vertex that is matched with left vertex i, or to UNMATCHED. */
bool max_weight_matching(BipartiteGraph graph, Progress progress, uint32_t *right_of, Error *err);

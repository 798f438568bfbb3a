#include "algo/kmeans/matching.h"
#include "support/test.h"

enum { MAX_VERTICES = 7 };

/* Tries every matching of the left vertices from `left` on. */
static uint32_t heaviest(uint32_t weights[][MAX_VERTICES], size_t vertices, size_t left,
                         unsigned taken)
{
    uint32_t best = 0;
    for (size_t right = 0; left < vertices && right < vertices; right++) {
        if (taken >> right & 1)
            continue;
        uint32_t rest = heaviest(weights, vertices, left + 1, taken | 1u << right);
        best = MAX(best, weights[left][right] + rest);
    }
    return best;
}

TEST(the_matching_is_as_heavy_as_any)
{
    Rng rng = rng_stream(1, 0);
    for (int trial = 0; trial < 2000; trial++) {
        size_t vertices = 1 + rng_below(&rng, MAX_VERTICES), starts[MAX_VERTICES + 1] = {0};
        size_t range = trial % 2 ? 3 : 1000, count = 0;
        double density = rng_uniform(&rng);
        uint32_t weights[MAX_VERTICES][MAX_VERTICES] = {0}, right_of[MAX_VERTICES];
        BipartiteEdge edges[MAX_VERTICES * MAX_VERTICES];
        for (size_t left = 0; left < vertices; starts[++left] = count)
            for (uint32_t right = 0; right < vertices; right++)
                if (rng_uniform(&rng) < density) {
                    weights[left][right] = 1 + (uint32_t)rng_below(&rng, range);
                    edges[count++] = (BipartiteEdge){right, weights[left][right]};
                }

        Error err;
        assert_ok(max_weight_matching((BipartiteGraph){vertices, starts, edges}, (Progress){0},
                                      right_of, &err));
        uint32_t total = 0, taken = 0;
        for (size_t left = 0; left < vertices; left++) {
            if (right_of[left] == UNMATCHED)
                continue;
            assert_near(taken >> right_of[left] & 1, 0, 0);
            taken |= 1u << right_of[left];
            total += weights[left][right_of[left]];
        }
        assert_near(total, heaviest(weights, vertices, 0, 0), 0);
    }
}

/* Each vertex prefers its neighbour's match, until the last one pushes them all back. */
TEST(a_path_may_run_through_every_vertex)
{
    enum { VERTICES = 10000 };
    static size_t starts[VERTICES + 1];
    static BipartiteEdge edges[2 * VERTICES];
    static uint32_t right_of[VERTICES];
    size_t count = 0;
    for (uint32_t left = 0; left < VERTICES; starts[++left] = count) {
        edges[count++] = (BipartiteEdge){left, 2 * VERTICES};
        if (left + 1 < VERTICES)
            edges[count++] = (BipartiteEdge){left + 1, 2 * VERTICES + 1};
    }
    Error err;
    assert_ok(max_weight_matching((BipartiteGraph){VERTICES, starts, edges}, (Progress){0},
                                  right_of, &err));
    for (size_t left = 0; left < VERTICES; left++)
        assert_near(right_of[left], left, 0);
}

#include "numbering.h"

#include "matching.h"

#include "fitd/math/sort.h"

/* Makes a sort key for each row that could keep its number, with the row's cell of the contingency
 * table in the high 32 bits. Zero rows are left out, because they fall in cluster 0 however the
 * clusters are numbered. */
static bool list_cells(const KMeansSettings *settings, const Problem *problem,
                       const uint32_t *labels, uint64_t *keys, size_t *count, Error *err)
{
    g_auto(Arena) arena = {0};
    const Features *x = &problem->x;
    size_t kept_numbers = MIN(settings->clusters, problem->n_previous_clusters);
    Point point;
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, &arena, err));
    *count = 0;
    for (size_t row = 0; row < x->rows; row++) {
        uint64_t previous = problem->previous_clusters[row];
        bool may_be_zero = settings->space.metric == METRIC_COSINE && labels[row] == 0;
        if (may_be_zero)
            point_load(&point, &settings->space, x, row);
        if (previous < kept_numbers && !(may_be_zero && point.is_zero))
            keys[(*count)++] = (labels[row] * settings->clusters + previous) << 32 | row;
    }
    return true;
}

/* The new clusters are on the left and the previous ones on the right. An edge counts the rows that
 * two of them share, so there are no more edges than rows. */
static bool contingency_table(const KMeansSettings *settings, const Problem *problem,
                              const uint32_t *labels, Arena *arena, BipartiteGraph *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t clusters = settings->clusters, rows, *starts;
    uint64_t *keys, *sort_buffer;
    BipartiteEdge *edges;
    TRY(ARENA_NEW(&scratch, keys, problem->x.rows, err));
    TRY(list_cells(settings, problem, labels, keys, &rows, err));
    TRY(ARENA_NEW(&scratch, sort_buffer, rows, err));
    TRY(ARENA_NEW(arena, starts, clusters + 1, err));
    TRY(ARENA_NEW(arena, edges, MIN(rows, clusters * clusters), err));
    keys = sort_by_high_half(keys, sort_buffer, rows, g_bit_storage(clusters * clusters));

    for (size_t i = 0, count = 0; i < rows; i++) {
        uint64_t cell = keys[i] >> 32;
        if (i == 0 || cell != keys[i - 1] >> 32) {
            edges[count++].right = (uint32_t)(cell % clusters);
            starts[cell / clusters + 1]++;
        }
        edges[count - 1].weight++;
    }
    for (size_t c = 0; c < clusters; c++)
        starts[c + 1] += starts[c];
    *out = (BipartiteGraph){clusters, starts, edges};
    return true;
}

/* Clusters with no match take the numbers that are left, in order. */
static bool choose_numbers(const KMeansSettings *settings, const Problem *problem,
                           const uint32_t *labels, uint32_t *numbers, Error *err)
{
    g_auto(Arena) arena = {0};
    BipartiteGraph table;
    bool *taken;
    TRY(contingency_table(settings, problem, labels, &arena, &table, err));
    TRY(max_weight_matching(table, problem->progress, numbers, err));
    TRY(ARENA_NEW(&arena, taken, settings->clusters, err));
    for (size_t c = 0; c < settings->clusters; c++)
        if (numbers[c] != UNMATCHED)
            taken[numbers[c]] = true;
    for (uint32_t c = 0, next = 0; c < settings->clusters; c++) {
        if (numbers[c] != UNMATCHED)
            continue;
        while (taken[next])
            next++;
        numbers[c] = next++;
    }
    return true;
}

bool keep_previous_numbers(const KMeansSettings *settings, const Problem *problem, double *centres,
                           KMeansResult *result, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t width = settings->space.width;
    uint32_t *numbers;
    double *reordered;
    TRY(ARENA_NEW(&arena, numbers, settings->clusters, err));
    TRY(ARENA_NEW(&arena, reordered, settings->clusters * width, err));
    TRY(choose_numbers(settings, problem, result->labels, numbers, err));
    for (size_t c = 0; c < settings->clusters; c++)
        memcpy(reordered + numbers[c] * width, centres + c * width, width * sizeof *centres);

    /* A tie goes to the first centre, so the rows are assigned afresh, by a run of no iterations.
     */
    KMeansSettings fixed = {.space = settings->space,
                            .clusters = settings->clusters,
                            .runs = 1,
                            .init = INIT_GIVEN,
                            .init_centres = reordered};
    KMeansResult assigned = *result;
    return best_of_restarts(&fixed, problem, centres, &assigned, err);
}

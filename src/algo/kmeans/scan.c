#include "scan.h"

#include "fitd/base/pool.h"

enum { MIN_SHARD_ROWS = 4096, FEW_CLUSTERS = 64, CACHE_LINE_DOUBLES = 8 };

size_t count_entries(const Features *x)
{
    return x->rows * x->layout->n_categories + features_word_entries(x);
}

size_t count_shards(const Features *x, size_t clusters)
{
    /* With many clusters, measuring distances costs far more than merging the totals, so only their
     * memory limits the shards. */
    size_t values = x->rows * x->layout->n_numbers + count_entries(x);
    size_t values_per_total = clusters <= FEW_CLUSTERS ? 128 : 16;
    size_t totals = clusters * x->layout->width;
    size_t max_shards = MIN(x->rows / MIN_SHARD_ROWS, values / values_per_total / totals);
    size_t shards = 1;
    while (2 * shards <= MIN(max_shards, MAX_SHARDS))
        shards *= 2;
    return shards;
}

bool scan_init(Scan *scan, const MetricSpace *space, const Problem *problem, size_t clusters,
               Progress progress, Arena *arena, Error *err)
{
    const Features *x = &problem->x;
    *scan = (Scan){space, x, problem->weights, progress, .n_shards = count_shards(x, clusters)};
    TRY(ARENA_NEW(arena, scan->shards, scan->n_shards, err));
    for (size_t s = 0; s < scan->n_shards; s++) {
        Shard *shard = &scan->shards[s];
        shard->index = s;
        TRY(ARENA_NEW(arena, shard->points, POINT_BATCH, err));
        TRY(points_init(shard->points, POINT_BATCH, x, (Rows){0, x->rows}, arena, err));
        TRY(ARENA_NEW(arena, shard->costs, costs_capacity(MAX(clusters, FLOAT_CENTRE_GROUP)), err));
    }
    return true;
}

typedef struct {
    const Scan *scan;
    BlockVisitor visit;
    void *context;
} ScanJob;

static bool visit_shard(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ScanJob *job = context;
    const Scan *scan = job->scan;
    size_t blocks = chunks_of(scan->x->rows, BLOCK_ROWS);
    size_t end = blocks * (index + 1) / scan->n_shards;
    for (size_t block = blocks * index / scan->n_shards; block < end; block++) {
        TRY(progress_check(scan->progress, err));
        job->visit(job->context, rows_chunk(scan->x->rows, BLOCK_ROWS, block),
                   &scan->shards[index]);
    }
    return true;
}

bool scan_run(const Scan *scan, BlockVisitor visit, void *context, Error *err)
{
    return parallel_for(scan->n_shards, visit_shard, &(ScanJob){scan, visit, context}, err);
}

/* Prefetches the numbers of the batch that starts at `first`, once for each cache line. */
static void prefetch_batch(const Features *x, const BlockRowList *list, size_t first)
{
    for (size_t i = first; i < MIN(first + POINT_BATCH, list->count); i++) {
        if (i > 0 && list->rows[i] / CACHE_LINE_DOUBLES == list->rows[i - 1] / CACHE_LINE_DOUBLES)
            continue;
        for (size_t j = 0; j < x->layout->n_numbers; j++)
            __builtin_prefetch(x->numbers[j] + list->rows[i], 0, 2);
    }
}

static const Point *next_by_row(const Scan *scan, Point *point, const BlockRowList *list, size_t i)
{
    enum { LOOKAHEAD = 8 };
    size_t width = scan->space->n_numbers;
    for (size_t ahead = i == 0 ? 0 : i + LOOKAHEAD; ahead <= i + LOOKAHEAD && ahead < list->count;
         ahead++)
        for (size_t j = 0; j < width; j += CACHE_LINE_DOUBLES)
            __builtin_prefetch(scan->by_row + list->rows[ahead] * width + j);
    memcpy(point->row.numbers, scan->by_row + list->rows[i] * width, width * sizeof(double));
    point->row.n_numbers = width;
    return point;
}

const Point *scan_next(const Scan *scan, Shard *shard, const BlockRowList *list, size_t i)
{
    if (scan->by_row)
        return next_by_row(scan, shard->points, list, i);
    if (i == 0)
        prefetch_batch(scan->x, list, 0);
    if (i % POINT_BATCH == 0) {
        prefetch_batch(scan->x, list, i + POINT_BATCH);
        points_load(shard->points, scan->space, scan->x, list->rows + i,
                    MIN(list->count - i, POINT_BATCH));
    }
    return &shard->points[i % POINT_BATCH];
}

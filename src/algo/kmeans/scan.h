/* Passes over the training rows. The rows are cut into shards by the data alone, and a shard's
 * blocks are visited in order by one thread, so totals kept by shard give the same bits on any
 * number of threads. */
#pragma once

#include "centres.h"

#include "fitd/algo/algorithm.h"

enum { BLOCK_ROWS = 256, MAX_SHARDS = 32, POINT_BATCH = 32 };

typedef struct {
    size_t index;
    Point *points; /* scratch, POINT_BATCH of them */
    double *costs; /* scratch, with room for every centre */
} Shard;

typedef struct {
    const MetricSpace *space;
    const Features *x;
    const double *weights; /* of the rows; NULL if all are 1 */
    Progress progress;
    size_t n_shards;
    Shard *shards;
    const double *by_row; /* the points' numbers, if there is such a copy to read them from */
} Scan;

/* Returns an upper bound on the number of sparse entries in all the rows. */
size_t count_entries(const Features *x);

/* Chooses few enough shards that keeping a total for each shard, cluster and column costs little
 * beside the data. */
size_t count_shards(const Features *x, size_t clusters);

bool scan_init(Scan *scan, const MetricSpace *space, const Problem *problem, size_t clusters,
               Progress progress, Arena *arena, Error *err);

typedef void (*BlockVisitor)(void *context, Rows block, Shard *shard);

/* Calls `visit` on every block of rows. It fails only if the job is cancelled. */
bool scan_run(const Scan *scan, BlockVisitor visit, void *context, Error *err);

/* Loads the row as a point, which is valid until the shard loads another. */
static inline const Point *scan_point(const Scan *scan, Shard *shard, size_t row)
{
    point_load(shard->points, scan->space, scan->x, row);
    return shard->points;
}

/* A list of at most BLOCK_ROWS rows. */
typedef struct {
    uint32_t rows[BLOCK_ROWS];
    size_t count;
} BlockRowList;

static inline void list_all_rows(BlockRowList *list, Rows block)
{
    list->count = block.count;
    for (size_t i = 0; i < block.count; i++)
        list->rows[i] = (uint32_t)(block.first + i);
}

/* Loads the i-th listed row. It is faster than scan_point because it loads a batch at a time, so
 * the caller must ask for i = 0, 1, 2... in order. */
const Point *scan_next(const Scan *scan, Shard *shard, const BlockRowList *list, size_t i);

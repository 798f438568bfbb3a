/* The assignment of rows to clusters, and the update step of k-means, which moves each centre to
 * the mean, the median or the mean direction of its rows. Under the cosine metric, a row of all
 * zeros (a zero row) has no direction, and belongs to no cluster. */
#pragma once

#include "scan.h"

#include "fitd/math/wide.h"

#define NO_CLUSTER UINT32_MAX

/* One shard's part of the size, the weight and the weighted column sums of each cluster. A row is
 * added or subtracted only when it changes cluster. The sums are compensated, so a huge row that
 * leaves a cluster leaves no rounding error behind. */
typedef struct {
    uint64_t *sizes;
    Wide *weights;
    bool *changed;         /* whether rows came or went since the centres last moved */
    double *sums, *errors; /* `width` for each cluster; NULL for Manhattan */
} ShardTotals;

typedef struct {
    const Scan *scan;
    size_t clusters;
    uint32_t *labels; /* the cluster of each row; NO_CLUSTER at first */
    ShardTotals by_shard[MAX_SHARDS];

    /* Scratch space for medians: the rows sorted by cluster, the end of each cluster in that list,
     * and room for one value of each row. */
    uint32_t *grouped;
    size_t *ends;
    double *values;
} Assignment;

bool assignment_init(Assignment *assignment, const Scan *scan, size_t clusters, Arena *arena,
                     Error *err);

/* Moves a row to `cluster`. The move may be recorded in any shard, but only one thread may use a
 * shard at a time. */
void assignment_move(Assignment *assignment, const Shard *shard, size_t row, const Point *point,
                     uint32_t cluster);

size_t cluster_size(const Assignment *assignment, size_t cluster);

/* Recomputes the centre of each cluster that has changed and is not empty. `centres` has a row of
 * `width` values for each cluster. */
bool update_centres(Assignment *assignment, double *centres, Error *err);

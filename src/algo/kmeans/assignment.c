#include "assignment.h"

#include "median.h"

#include "fitd/base/pool.h"

#include <math.h>
#include <string.h>

bool assignment_init(Assignment *assignment, const Scan *scan, size_t clusters, Arena *arena,
                     Error *err)
{
    size_t rows = scan->x->rows, values = saturating_mul(clusters, scan->space->width);
    bool uses_medians = scan->space->metric == METRIC_MANHATTAN;
    *assignment = (Assignment){.scan = scan, .clusters = clusters};
    TRY(ARENA_NEW(arena, assignment->labels, rows, err));
    for (size_t row = 0; row < rows; row++)
        assignment->labels[row] = NO_CLUSTER;

    for (size_t s = 0; s < scan->n_shards; s++) {
        ShardTotals *totals = &assignment->by_shard[s];
        TRY(ARENA_NEW(arena, totals->sizes, clusters, err));
        TRY(ARENA_NEW(arena, totals->weights, clusters, err));
        TRY(ARENA_NEW(arena, totals->changed, clusters, err));
        TRY(uses_medians || (ARENA_NEW(arena, totals->sums, values, err) &&
                             ARENA_NEW(arena, totals->errors, values, err)));
    }
    return !uses_medians || (ARENA_NEW(arena, assignment->grouped, rows, err) &&
                             ARENA_NEW(arena, assignment->ends, clusters, err) &&
                             ARENA_NEW(arena, assignment->values, rows, err));
}

static void add_row(double weight, const MixedRow *row, double *sums, double *errors)
{
    distance_kernels()->accumulate(weight, row->numbers, row->n_numbers, sums, errors);
    for (size_t e = 0; e < row->n_entries; e++) {
        Wide sum = wide_sum(sums[row->columns[e]], weight * row->values[e]);
        sums[row->columns[e]] = sum.high;
        errors[row->columns[e]] += sum.low;
    }
}

void assignment_move(Assignment *assignment, const Shard *shard, size_t row, const Point *point,
                     uint32_t cluster)
{
    const ShardTotals *totals = &assignment->by_shard[shard->index];
    size_t width = assignment->scan->space->width;
    uint32_t from = assignment->labels[row];
    double weight = weight_or_one(assignment->scan->weights, row);

    assignment->labels[row] = cluster;
    totals->sizes[cluster]++;
    totals->weights[cluster] = wide_add(totals->weights[cluster], (Wide){weight, 0});
    totals->changed[cluster] = true;
    if (totals->sums)
        add_row(weight, &point->row, totals->sums + cluster * width,
                totals->errors + cluster * width);
    if (from == NO_CLUSTER)
        return;
    /* This may wrap around, but the total over the shards is still right. */
    totals->sizes[from]--;
    totals->weights[from] = wide_add(totals->weights[from], (Wide){-weight, 0});
    totals->changed[from] = true;
    if (totals->sums)
        add_row(-weight, &point->row, totals->sums + from * width, totals->errors + from * width);
}

size_t cluster_size(const Assignment *assignment, size_t cluster)
{
    uint64_t size = 0;
    for (size_t s = 0; s < assignment->scan->n_shards; s++)
        size += assignment->by_shard[s].sizes[cluster];
    return size;
}

/* Returns whether the cluster needs a new centre, and clears its `changed` flags. */
static bool test_and_clear_changed(const Assignment *assignment, size_t cluster)
{
    bool changed = false;
    for (size_t s = 0; s < assignment->scan->n_shards; s++) {
        changed |= assignment->by_shard[s].changed[cluster];
        assignment->by_shard[s].changed[cluster] = false;
    }
    return changed && cluster_size(assignment, cluster) > 0;
}

/* Writes the cluster's mean to `sums`, using `errors` as scratch space. The quotient is corrected
 * by its remainder, so that the mean of equal values is exactly that value. */
static void find_mean(const Assignment *assignment, size_t cluster, double *sums, double *errors)
{
    size_t width = assignment->scan->space->width;
    memcpy(sums, assignment->by_shard[0].sums + cluster * width, width * sizeof *sums);
    memcpy(errors, assignment->by_shard[0].errors + cluster * width, width * sizeof *errors);
    Wide weight = assignment->by_shard[0].weights[cluster];
    for (size_t s = 1; s < assignment->scan->n_shards; s++) {
        const ShardTotals *totals = &assignment->by_shard[s];
        weight = wide_add(weight, totals->weights[cluster]);
        distance_kernels()->accumulate(1, totals->sums + cluster * width, width, sums, errors);
        dense_kernels()->axpy(1, totals->errors + cluster * width, errors, width);
    }
    double size = weight.high;
    for (size_t j = 0; j < width; j++) {
        double mean = (sums[j] + errors[j]) / size;
        sums[j] = mean == 0 ? 0 : mean + (fma(-mean, size, sums[j]) + errors[j]) / size;
    }
}

static bool move_to_means(const Assignment *assignment, double *centres, Error *err)
{
    g_auto(Arena) arena = {0};
    const MetricSpace *space = assignment->scan->space;
    double *mean;
    TRY(ARENA_NEW(&arena, mean, 2 * space->width, err));
    for (size_t c = 0; c < assignment->clusters; c++) {
        if (!test_and_clear_changed(assignment, c))
            continue;
        find_mean(assignment, c, mean, mean + space->width);
        /* Where directions cancel, any centre is as good as another. */
        if (space->metric != METRIC_COSINE || normalise_vector(mean, space->width))
            memcpy(centres + c * space->width, mean, space->width * sizeof *mean);
    }
    return true;
}

typedef struct {
    const Assignment *assignment;
    double *centres;
} MedianJob;

static bool move_to_median(void *context, size_t cluster, size_t lane G_GNUC_UNUSED, Error *err)
{
    const MedianJob *job = context;
    const Assignment *assignment = job->assignment;
    const Scan *scan = assignment->scan;
    if (!test_and_clear_changed(assignment, cluster))
        return true;
    size_t size = cluster_size(assignment, cluster), first = assignment->ends[cluster] - size;
    return median_centre(scan, assignment->grouped + first, size, assignment->values + first,
                         job->centres + cluster * scan->space->width, err);
}

static void group_rows(Assignment *assignment)
{
    for (size_t c = 0, start = 0; c < assignment->clusters; start += cluster_size(assignment, c++))
        assignment->ends[c] = start;
    for (size_t row = 0; row < assignment->scan->x->rows; row++)
        assignment->grouped[assignment->ends[assignment->labels[row]]++] = (uint32_t)row;
}

bool update_centres(Assignment *assignment, double *centres, Error *err)
{
    if (assignment->scan->space->metric != METRIC_MANHATTAN)
        return move_to_means(assignment, centres, err);
    group_rows(assignment);
    return parallel_for(assignment->clusters, move_to_median, &(MedianJob){assignment, centres},
                        err);
}

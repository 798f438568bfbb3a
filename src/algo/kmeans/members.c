#include "members.h"

#include "median.h"

#include "fitd/base/pool.h"

#include <math.h>
#include <string.h>

bool members_init(Members *members, const Sweep *sweep, size_t clusters, Arena *arena, Error *err)
{
    size_t rows = sweep->x->rows, totals = size_times(clusters, sweep->space->width);
    bool medians = sweep->space->metric == METRIC_MANHATTAN;
    *members = (Members){.sweep = sweep, .clusters = clusters};
    TRY(ARENA_NEW(arena, members->labels, rows, err));
    for (size_t row = 0; row < rows; row++)
        members->labels[row] = NO_CLUSTER;

    for (size_t s = 0; s < sweep->n_shards; s++) {
        Tally *tally = &members->tallies[s];
        TRY(ARENA_NEW(arena, tally->sizes, clusters, err));
        TRY(ARENA_NEW(arena, tally->changed, clusters, err));
        TRY(medians || (ARENA_NEW(arena, tally->sums, totals, err) &&
                        ARENA_NEW(arena, tally->errors, totals, err)));
    }
    return !medians || (ARENA_NEW(arena, members->grouped, rows, err) &&
                        ARENA_NEW(arena, members->ends, clusters, err) &&
                        ARENA_NEW(arena, members->values, rows, err));
}

/* Knuth's two-sum. */
static void add_exactly(double term, double *sum, double *error)
{
    double before = *sum, after = before + term, added = after - before;
    *error += (before - (after - added)) + (term - added);
    *sum = after;
}

static void add_row(double sign, const MixedRow *row, double *sums, double *errors)
{
    distance_kernels()->accumulate(sign, row->numbers, row->n_numbers, sums, errors);
    for (size_t e = 0; e < row->n_entries; e++)
        add_exactly(sign * row->values[e], &sums[row->columns[e]], &errors[row->columns[e]]);
}

void members_move(Members *members, const Shard *shard, size_t row, const Point *point,
                  uint32_t cluster)
{
    const Tally *tally = &members->tallies[shard->index];
    size_t width = members->sweep->space->width;
    uint32_t from = members->labels[row];

    members->labels[row] = cluster;
    tally->sizes[cluster]++;
    tally->changed[cluster] = true;
    if (tally->sums)
        add_row(1, &point->row, tally->sums + cluster * width, tally->errors + cluster * width);
    if (from == NO_CLUSTER)
        return;
    tally->sizes[from]--; /* it may wrap, and the total over the shards is still right */
    tally->changed[from] = true;
    if (tally->sums)
        add_row(-1, &point->row, tally->sums + from * width, tally->errors + from * width);
}

size_t members_size(const Members *members, size_t cluster)
{
    uint64_t size = 0;
    for (size_t s = 0; s < members->sweep->n_shards; s++)
        size += members->tallies[s].sizes[cluster];
    return size;
}

/* Notes that the cluster is being recentred, and says whether it needs to be. */
static bool take_change(const Members *members, size_t cluster)
{
    bool changed = false;
    for (size_t s = 0; s < members->sweep->n_shards; s++) {
        changed |= members->tallies[s].changed[cluster];
        members->tallies[s].changed[cluster] = false;
    }
    return changed && members_size(members, cluster) > 0;
}

/* The quotient is corrected by its remainder, so the mean of equal values is that value. */
static void find_mean(const Members *members, size_t cluster, double *sums, double *errors)
{
    size_t width = members->sweep->space->width;
    memcpy(sums, members->tallies[0].sums + cluster * width, width * sizeof *sums);
    memcpy(errors, members->tallies[0].errors + cluster * width, width * sizeof *errors);
    for (size_t s = 1; s < members->sweep->n_shards; s++) {
        const Tally *tally = &members->tallies[s];
        distance_kernels()->accumulate(1, tally->sums + cluster * width, width, sums, errors);
        dense_kernels()->axpy(1, tally->errors + cluster * width, errors, width);
    }
    double size = (double)members_size(members, cluster);
    for (size_t j = 0; j < width; j++) {
        double mean = (sums[j] + errors[j]) / size;
        sums[j] = mean == 0 ? 0 : mean + (fma(-mean, size, sums[j]) + errors[j]) / size;
    }
}

static bool move_to_means(const Members *members, double *centres, Error *err)
{
    g_auto(Arena) arena = {0};
    const Space *space = members->sweep->space;
    double *mean;
    TRY(ARENA_NEW(&arena, mean, 2 * space->width, err));
    for (size_t c = 0; c < members->clusters; c++) {
        if (!take_change(members, c))
            continue;
        find_mean(members, c, mean, mean + space->width);
        /* Where directions cancel, any centre is as good as another. */
        if (space->metric != METRIC_COSINE || make_unit(mean, space->width))
            memcpy(centres + c * space->width, mean, space->width * sizeof *mean);
    }
    return true;
}

typedef struct {
    const Members *members;
    double *centres;
} Medians;

static bool move_to_median(void *context, size_t cluster, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Medians *medians = context;
    const Members *members = medians->members;
    const Sweep *sweep = members->sweep;
    if (!take_change(members, cluster))
        return true;
    size_t size = members_size(members, cluster), first = members->ends[cluster] - size;
    return median_centre(sweep, members->grouped + first, size, members->values + first,
                         medians->centres + cluster * sweep->space->width, err);
}

static void group_rows(Members *members)
{
    for (size_t c = 0, start = 0; c < members->clusters; start += members_size(members, c++))
        members->ends[c] = start;
    for (size_t row = 0; row < members->sweep->x->rows; row++)
        members->grouped[members->ends[members->labels[row]]++] = (uint32_t)row;
}

bool members_recentre(Members *members, double *centres, Error *err)
{
    if (members->sweep->space->metric != METRIC_MANHATTAN)
        return move_to_means(members, centres, err);
    group_rows(members);
    return parallel_for(members->clusters, move_to_median, &(Medians){members, centres}, err);
}

/* The mean over rows of (b - a) / max(a, b), where a is a row's mean distance to the rest of its
 * cluster and b the least of its mean distances to another; 0 for a row alone (Rousseeuw, 1987). */
#include "silhouette.h"

#include "sample.h"

#include "fitd/base/pool.h"

enum { BATCH = 32 }; /* rows that are laid out as centres, for all the others to be measured to */

size_t silhouette_bytes(const Features *x, size_t partitions, size_t clusters)
{
    size_t rows = MIN(x->rows, SILHOUETTE_ROWS);
    size_t batch = (x->layout->width + clusters) * (BATCH + 2) * sizeof(double);
    return MIN(chunks_of(rows, BATCH), parallel_lanes()) * batch +
           partitions * rows * 2 * sizeof(double);
}

bool jury_init(Jury *jury, const Space *space, const Problem *problem, size_t most_partitions,
               Arena *arena, Error *err)
{
    *jury = (Jury){space, problem, .n_rows = MIN(problem->x.rows, SILHOUETTE_ROWS)};
    TRY(ARENA_NEW(arena, jury->rows, jury->n_rows, err));
    TRY(ARENA_NEW(arena, jury->partitions, most_partitions, err));
    sample_draw(rng_stream(problem->seed, SILHOUETTE_STREAM), problem->x.rows, jury->n_rows,
                jury->rows);
    return true;
}

/* Makes room for any row of the sample. */
static bool jury_point_init(const Jury *jury, Point *point, Arena *arena, Error *err)
{
    return points_init(point, 1, &jury->problem->x, (Rows){0, jury->problem->x.rows}, arena, err);
}

static bool label_rows(const Jury *jury, const Centres *centres, Partition *partition, Error *err)
{
    g_auto(Arena) arena = {0};
    Point point;
    double *costs;
    TRY(jury_point_init(jury, &point, &arena, err));
    TRY(ARENA_NEW(&arena, costs, centres->stride, err));
    size_t occupied = 0;
    for (size_t i = 0; i < jury->n_rows; i++) {
        TRY(progress_check(jury->problem->progress, err));
        point_load(&point, jury->space, &jury->problem->x, jury->rows[i]);
        partition->labels[i] = centres_nearest(centres, &point, costs);
        occupied += partition->sizes[partition->labels[i]]++ == 0;
    }
    partition->defined = occupied >= 2 && occupied < jury->n_rows;
    return true;
}

bool jury_add(Jury *jury, const Centres *centres, Arena *arena, Error *err)
{
    Partition partition = {.clusters = centres->count, .first = jury->n_clusters};
    TRY(ARENA_NEW(arena, partition.labels, jury->n_rows, err));
    TRY(ARENA_NEW(arena, partition.widths, jury->n_rows, err));
    TRY(ARENA_NEW(arena, partition.sizes, centres->count, err));
    TRY(label_rows(jury, centres, &partition, err));
    jury->partitions[jury->n_partitions++] = partition;
    jury->n_clusters += centres->count;
    return true;
}

/* sums[cluster * BATCH] is the row's total distance to that cluster. */
static double width_of(const Partition *partition, uint32_t own, const double *sums)
{
    const size_t *sizes = partition->sizes;
    if (sizes[own] == 1)
        return 0;
    double within = sums[(size_t)own * BATCH] / (double)(sizes[own] - 1), beyond = INFINITY;
    for (size_t c = 0; c < partition->clusters; c++)
        if (c != own && sizes[c] > 0)
            beyond = fmin(beyond, sums[c * BATCH] / (double)sizes[c]);
    return within == beyond ? 0 : (beyond - within) / fmax(within, beyond);
}

/* Adds the distances from a batch to row `i` to the sums of that row's cluster in each partition.
 */
static void add_distances(const Jury *jury, size_t i, const double *distances, double *sums)
{
    for (size_t p = 0; p < jury->n_partitions; p++) {
        const Partition *partition = &jury->partitions[p];
        double *to_cluster = sums + (partition->first + partition->labels[i]) * BATCH;
        for (size_t b = 0; b < BATCH; b++)
            to_cluster[b] += distances[b];
    }
}

static void set_widths(const Jury *jury, Rows batch, const double *sums)
{
    for (size_t p = 0; p < jury->n_partitions; p++) {
        const Partition *partition = &jury->partitions[p];
        for (size_t b = 0, i = batch.first; partition->defined && b < batch.count; b++, i++)
            partition->widths[i] =
                width_of(partition, partition->labels[i], sums + partition->first * BATCH + b);
    }
}

static bool measure_batch(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Jury *jury = context;
    const Features *x = &jury->problem->x;
    Rows batch = rows_chunk(jury->n_rows, BATCH, index);
    Space relative = *jury->space; /* ratios need no unit, and this one cannot overflow */
    relative.magnifier = 1;

    g_auto(Arena) arena = {0};
    Point point;
    Centres placed;
    double *sums, costs[BATCH], distances[BATCH] = {0};
    bool blank[BATCH];
    TRY(jury_point_init(jury, &point, &arena, err));
    TRY(centres_init(&placed, jury->space, batch.count, &arena, err));
    TRY(ARENA_NEW(&arena, sums, jury->n_clusters * BATCH, err));
    for (size_t b = 0; b < batch.count; b++) {
        point_load(&point, jury->space, x, jury->rows[batch.first + b]);
        centres_place(&placed, b, &point);
        blank[b] = point.blank;
    }

    for (size_t i = 0; i < jury->n_rows; i++) {
        TRY(progress_check(jury->problem->progress, err));
        point_load(&point, jury->space, x, jury->rows[i]);
        centres_nearest(&placed, &point, costs);
        for (size_t b = 0; b < batch.count; b++)
            distances[b] = blank[b] ? 1 : space_distance(&relative, costs[b]);
        if (i / BATCH == index)
            distances[i % BATCH] = 0; /* to itself */
        add_distances(jury, i, distances, sums);
    }
    set_widths(jury, batch, sums);
    return true;
}

bool jury_score(Jury *jury, double *silhouettes, Error *err)
{
    TRY(parallel_for(chunks_of(jury->n_rows, BATCH), measure_batch, jury, err));
    for (size_t p = 0; p < jury->n_partitions; p++) {
        double total = 0;
        for (size_t i = 0; i < jury->n_rows; i++)
            total += jury->partitions[p].widths[i];
        silhouettes[p] = jury->partitions[p].defined ? total / (double)jury->n_rows : NAN;
    }
    return true;
}

bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Jury jury;
    return jury_init(&jury, centres->space, problem, 1, &arena, err) &&
           jury_add(&jury, centres, &arena, err) && jury_score(&jury, out, err);
}

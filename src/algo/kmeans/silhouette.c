/* The silhouette (Rousseeuw, 1987) is the mean over the rows of the width
 *
 *     s = (b - a) / max(a, b),
 *
 * where a is the row's mean distance to the rest of its cluster, and b is the smallest of its mean
 * distances to the other clusters. A row that is alone in its cluster has s = 0.
 *
 * The means are weighted. The rest of a row's cluster includes its weight above 1, as copies of it.
 */
#include "silhouette.h"

#include "fitd/algo/weights.h"
#include "fitd/base/pool.h"

/* The random stream that draws the sample. The restarts use the streams from 0 up. */
#define SILHOUETTE_STREAM UINT64_MAX

/* This many rows at a time are laid out as Centres, so that the vector kernels can measure every
 * other row against them. */
enum { BATCH = 32 };

size_t silhouette_bytes(const Features *x, size_t partitions, size_t clusters)
{
    size_t rows = MIN(x->rows, SILHOUETTE_ROWS);
    size_t batch = (x->layout->width + clusters) * (BATCH + 2) * sizeof(double);
    return MIN(chunks_of(rows, BATCH), parallel_lanes()) * batch +
           partitions * rows * 2 * sizeof(double);
}

bool silhouette_sample_init(SilhouetteSample *sample, const MetricSpace *space,
                            const Problem *problem, size_t max_partitions, Arena *arena, Error *err)
{
    *sample = (SilhouetteSample){.space = space, .problem = problem};
    Rng rng = rng_stream(problem->seed, SILHOUETTE_STREAM);
    return sample_at_random(problem->x.rows, SILHOUETTE_ROWS, rng, arena, &sample->drawn, err) &&
           ARENA_NEW(arena, sample->partitions, max_partitions, err);
}

static double sample_weight(const SilhouetteSample *sample, size_t i)
{
    return row_weight(sample->problem, sample->drawn.rows[i]);
}

bool silhouette_add(SilhouetteSample *sample, const Centres *centres, Arena *arena, Error *err)
{
    SamplePartition partition = {.clusters = centres->count, .first = sample->n_clusters};
    TRY(ARENA_NEW(arena, partition.labels, sample->drawn.count, err));
    TRY(ARENA_NEW(arena, partition.widths, sample->drawn.count, err));
    TRY(ARENA_NEW(arena, partition.sizes, centres->count, err));
    TRY(centres_label(centres, &sample->problem->x, sample->drawn, sample->problem->progress,
                      partition.labels, err));
    size_t occupied = 0;
    for (size_t i = 0; i < sample->drawn.count; i++) {
        occupied += partition.sizes[partition.labels[i]] == 0;
        partition.sizes[partition.labels[i]] += sample_weight(sample, i);
    }
    partition.defined = occupied >= 2 && occupied < sample->drawn.count;
    sample->partitions[sample->n_partitions++] = partition;
    sample->n_clusters += centres->count;
    return true;
}

/* sums[cluster * BATCH] is the row's total distance to that cluster. */
static double silhouette_width(const SamplePartition *partition, uint32_t own, double weight,
                               const double *sums)
{
    const double *sizes = partition->sizes, rest = sizes[own] - fmin(weight, 1);
    if (rest == 0)
        return 0;
    double a = sums[(size_t)own * BATCH] / rest, b = INFINITY;
    for (size_t c = 0; c < partition->clusters; c++)
        if (c != own && sizes[c] > 0)
            b = fmin(b, sums[c * BATCH] / sizes[c]);
    return a == b ? 0 : (b - a) / fmax(a, b);
}

/* Adds the distances between a batch and row `i` to that row's cluster in each partition. */
static void add_distances(const SilhouetteSample *sample, size_t i, const double *distances,
                          double *sums)
{
    double weight = sample_weight(sample, i);
    for (size_t p = 0; p < sample->n_partitions; p++) {
        const SamplePartition *partition = &sample->partitions[p];
        double *to_cluster = sums + (partition->first + partition->labels[i]) * BATCH;
        for (size_t b = 0; b < BATCH; b++)
            to_cluster[b] += weight * distances[b];
    }
}

static void set_widths(const SilhouetteSample *sample, Rows batch, const double *sums)
{
    for (size_t p = 0; p < sample->n_partitions; p++) {
        const SamplePartition *partition = &sample->partitions[p];
        for (size_t b = 0, i = batch.first; partition->defined && b < batch.count; b++, i++)
            partition->widths[i] =
                silhouette_width(partition, partition->labels[i], sample_weight(sample, i),
                                 sums + partition->first * BATCH + b);
    }
}

static bool measure_batch(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const SilhouetteSample *sample = context;
    const Features *x = &sample->problem->x;
    Rows batch = rows_chunk(sample->drawn.count, BATCH, index);
    MetricSpace relative = *sample->space; /* ratios need no unit, and this one cannot overflow */
    relative.magnifier = 1;

    g_auto(Arena) arena = {0};
    Point point;
    Centres batch_centres;
    double *sums, costs[BATCH], distances[BATCH] = {0};
    bool is_zero[BATCH];
    TRY(points_init(&point, 1, x, (Rows){0, x->rows}, &arena, err));
    TRY(centres_init(&batch_centres, sample->space, batch.count, &arena, err));
    TRY(ARENA_NEW(&arena, sums, sample->n_clusters * BATCH, err));
    for (size_t b = 0; b < batch.count; b++) {
        point_load(&point, sample->space, x, sample->drawn.rows[batch.first + b]);
        centres_set_to_point(&batch_centres, b, &point);
        is_zero[b] = point.is_zero;
    }

    for (size_t i = 0; i < sample->drawn.count; i++) {
        TRY(progress_check(sample->problem->progress, err));
        point_load(&point, sample->space, x, sample->drawn.rows[i]);
        centres_nearest(&batch_centres, &point, costs);
        for (size_t b = 0; b < batch.count; b++)
            distances[b] = is_zero[b] ? 1 : space_distance(&relative, costs[b]);
        if (i / BATCH == index)
            distances[i % BATCH] = 0; /* to itself */
        add_distances(sample, i, distances, sums);
    }
    set_widths(sample, batch, sums);
    return true;
}

bool silhouette_scores(SilhouetteSample *sample, double *silhouettes, Error *err)
{
    TRY(parallel_for(chunks_of(sample->drawn.count, BATCH), measure_batch, sample, err));
    for (size_t p = 0; p < sample->n_partitions; p++) {
        double total = 0, weight = 0;
        for (size_t i = 0; i < sample->drawn.count; i++) {
            total += sample_weight(sample, i) * sample->partitions[p].widths[i];
            weight += sample_weight(sample, i);
        }
        silhouettes[p] = sample->partitions[p].defined ? total / weight : NAN;
    }
    return true;
}

bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    SilhouetteSample sample;
    return silhouette_sample_init(&sample, centres->space, problem, 1, &arena, err) &&
           silhouette_add(&sample, centres, &arena, err) && silhouette_scores(&sample, out, err);
}

/* The mean over rows of (b - a) / max(a, b), where a is a row's mean distance to the rest of its
 * cluster and b the least of its mean distances to another; 0 for a row alone (Rousseeuw, 1987). */
#include "silhouette.h"

#include "fitd/base/pool.h"
#include "fitd/math/rng.h"

enum { BATCH = 32 }; /* rows that are laid out as centres, for all the others to be measured to */

static const uint64_t SAMPLE_STREAM = UINT64_MAX; /* no restart's */

typedef struct {
    const Centres *centres;
    const Problem *problem;
    size_t count;
    uint32_t *rows, *labels;
    size_t *sizes;
    double *widths;
} Sample;

size_t silhouette_bytes(const Features *x, size_t clusters)
{
    size_t batches = chunks_of(MIN(x->rows, SILHOUETTE_ROWS), BATCH);
    size_t batch = (x->layout->width + clusters) * (BATCH + 2) * sizeof(double);
    return MIN(batches, parallel_lanes()) * batch;
}

/* Selection sampling (Knuth's algorithm S), which keeps the rows in order. */
static void draw_rows(Sample *sample)
{
    Rng rng = rng_stream(sample->problem->seed, SAMPLE_STREAM);
    size_t rows = sample->problem->x.rows;
    for (size_t row = 0, drawn = 0; drawn < sample->count; row++)
        if (rng_below(&rng, rows - row) < sample->count - drawn)
            sample->rows[drawn++] = (uint32_t)row;
}

/* Makes room for any row of the sample. */
static bool sample_point_init(const Sample *sample, Point *point, Arena *arena, Error *err)
{
    return points_init(point, 1, &sample->problem->x, (Rows){0, sample->problem->x.rows}, arena,
                       err);
}

static bool label_rows(Sample *sample, Arena *arena, Error *err)
{
    const Centres *centres = sample->centres;
    Point point;
    double *costs;
    TRY(sample_point_init(sample, &point, arena, err));
    TRY(ARENA_NEW(arena, costs, centres->stride, err));
    for (size_t i = 0; i < sample->count; i++) {
        TRY(progress_check(sample->problem->progress, err));
        point_load(&point, centres->space, &sample->problem->x, sample->rows[i]);
        sample->labels[i] = centres_nearest(centres, &point, costs);
        sample->sizes[sample->labels[i]]++;
    }
    return true;
}

/* sums[cluster * BATCH] is the row's total distance to that cluster. */
static double width_of(const Sample *sample, uint32_t own, const double *sums)
{
    if (sample->sizes[own] == 1)
        return 0;
    double within = sums[(size_t)own * BATCH] / (double)(sample->sizes[own] - 1), beyond = INFINITY;
    for (size_t c = 0; c < sample->centres->count; c++)
        if (c != own && sample->sizes[c] > 0)
            beyond = fmin(beyond, sums[c * BATCH] / (double)sample->sizes[c]);
    return within == beyond ? 0 : (beyond - within) / fmax(within, beyond);
}

static bool measure_batch(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Sample *sample = context;
    const Space *space = sample->centres->space;
    const Features *x = &sample->problem->x;
    Rows batch = rows_chunk(sample->count, BATCH, index);
    Space relative = *space; /* ratios need no unit, and this one cannot overflow */
    relative.magnifier = 1;

    g_auto(Arena) arena = {0};
    Point point;
    Centres placed;
    double *sums, costs[BATCH];
    bool blank[BATCH];
    TRY(sample_point_init(sample, &point, &arena, err));
    TRY(centres_init(&placed, space, batch.count, &arena, err));
    TRY(ARENA_NEW(&arena, sums, sample->centres->count * BATCH, err));
    for (size_t b = 0; b < batch.count; b++) {
        point_load(&point, space, x, sample->rows[batch.first + b]);
        centres_place(&placed, b, &point);
        blank[b] = point.blank;
    }

    for (size_t i = 0; i < sample->count; i++) {
        TRY(progress_check(sample->problem->progress, err));
        point_load(&point, space, x, sample->rows[i]);
        centres_nearest(&placed, &point, costs);
        double *to_cluster = sums + (size_t)sample->labels[i] * BATCH;
        for (size_t b = 0; b < batch.count; b++)
            if (batch.first + b != i)
                to_cluster[b] += blank[b] ? 1 : space_distance(&relative, costs[b]);
    }
    for (size_t b = 0; b < batch.count; b++)
        sample->widths[batch.first + b] =
            width_of(sample, sample->labels[batch.first + b], sums + b);
    return true;
}

bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Sample sample = {centres, problem, .count = MIN(problem->x.rows, SILHOUETTE_ROWS)};
    TRY(ARENA_NEW(&arena, sample.rows, sample.count, err));
    TRY(ARENA_NEW(&arena, sample.labels, sample.count, err));
    TRY(ARENA_NEW(&arena, sample.widths, sample.count, err));
    TRY(ARENA_NEW(&arena, sample.sizes, centres->count, err));
    draw_rows(&sample);
    TRY(label_rows(&sample, &arena, err));

    size_t occupied = 0;
    for (size_t c = 0; c < centres->count; c++)
        occupied += sample.sizes[c] > 0;
    if (occupied < 2 || occupied == sample.count) {
        *out = NAN;
        return true;
    }

    TRY(parallel_for(chunks_of(sample.count, BATCH), measure_batch, &sample, err));
    double total = 0;
    for (size_t i = 0; i < sample.count; i++)
        total += sample.widths[i];
    *out = total / (double)sample.count;
    return true;
}

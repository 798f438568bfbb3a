#include "matrix.h"

#include "fitd/base/pool.h"
#include "fitd/math/wide.h"

/* This many kernel rows are computed against a panel at once, so that they stay in the first-level
 * cache with it. */
enum { BATCH = 32 };

/* The targets that a thread takes at a time. */
enum { KERNEL_CHUNK = 4 * PANEL_POINTS, LINEAR_CHUNK = 2048 };

bool matrix_new(const Dual *dual, Progress progress, Arena *arena, KernelMatrix *out, Error *err)
{
    size_t width = dual->space->points.width;
    *out = (KernelMatrix){.dual = dual, .progress = progress};
    return ARENA_NEW(arena, out->panels, parallel_lanes() * panel_doubles(width), err) &&
           ARENA_NEW(arena, out->direction, width, err);
}

static Subset rows_of_variables(const Dual *dual, Subset variables, uint32_t *buffer)
{
    for (size_t i = 0; i < variables.count; i++)
        buffer[i] = dual->rows.items[variables.items[i]];
    return (Subset){buffer, variables.count};
}

static double *panel_of_lane(const KernelMatrix *matrix, size_t lane)
{
    return matrix->panels + lane * panel_doubles(matrix->dual->space->points.width);
}

typedef struct {
    const KernelMatrix *matrix;
    Subset variables;
    double *block;
} KernelBlockJob;

static bool fill_block_columns(void *context, size_t index, size_t lane, Error *err)
{
    const KernelBlockJob *job = context;
    const Dual *dual = job->matrix->dual;
    const KernelSpace *space = dual->space;
    uint32_t column_points[PANEL_POINTS], row_points[BATCH];
    size_t stride = round_up_to_panels(job->variables.count);
    double *panel = panel_of_lane(job->matrix, lane), *out = job->block + index * PANEL_POINTS;
    Subset members =
        rows_of_variables(dual, subset_chunk(job->variables, PANEL_POINTS, index), column_points);
    panel_fill(&space->points, members, panel);
    for (size_t b = 0; b < chunks_of(job->variables.count, BATCH); b++) {
        Subset sources =
            rows_of_variables(dual, subset_chunk(job->variables, BATCH, b), row_points);
        similarity_kernels()->block(&space->kernel, &space->points, sources, panel,
                                    out + b * BATCH * stride, stride);
    }
    panel_clear(&space->points, members, panel);
    return progress_check(job->matrix->progress, err);
}

bool matrix_block(const KernelMatrix *matrix, Subset variables, double *block, Error *err)
{
    KernelBlockJob job = {matrix, variables, block};
    return parallel_for(chunks_of(variables.count, PANEL_POINTS), fill_block_columns, &job, err);
}

typedef struct {
    const KernelMatrix *matrix;
    CoefficientDeltas deltas;
    Subset targets;
    double *residuals;
} ResidualUpdateJob;

/* Adds to `sums` the effect of a batch of changes on the panel whose targets begin at `column`. */
static void add_batch(const ResidualUpdateJob *job, Rows batch, const double *panel, size_t column,
                      double *sums)
{
    const Dual *dual = job->matrix->dual;
    const CachedRow *cached = job->deltas.rows ? job->deltas.rows + batch.first : NULL;
    _Alignas(64) double fresh[BATCH * PANEL_POINTS];
    const double *rows[BATCH];
    uint32_t uncached[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        bool is_filled = cached && cached[i].is_filled;
        rows[i] = is_filled ? cached[i].values + column : fresh + count * PANEL_POINTS;
        if (!is_filled)
            uncached[count++] = dual->rows.items[job->deltas.variables.items[batch.first + i]];
    }
    const SimilarityKernels *similarity = similarity_kernels();
    similarity->block(&dual->space->kernel, &dual->space->points, (Subset){uncached, count}, panel,
                      fresh, PANEL_POINTS);
    similarity->combine(rows, job->deltas.amounts + batch.first, batch.count, sums);
    for (size_t i = 0; cached && i < batch.count; i++)
        if (cached[i].values && !cached[i].is_filled)
            memcpy(cached[i].values + column, rows[i], PANEL_POINTS * sizeof(double));
}

static void apply_to_panel(const ResidualUpdateJob *job, size_t index, double *panel)
{
    const Dual *dual = job->matrix->dual;
    size_t deltas = job->deltas.variables.count;
    uint32_t buffer[PANEL_POINTS];
    double sums[PANEL_POINTS] = {0};
    Subset targets = subset_chunk(job->targets, PANEL_POINTS, index);
    Subset members = rows_of_variables(dual, targets, buffer);
    panel_fill(&dual->space->points, members, panel);
    for (size_t b = 0; b < chunks_of(deltas, BATCH); b++)
        add_batch(job, rows_chunk(deltas, BATCH, b), panel, index * PANEL_POINTS, sums);
    panel_clear(&dual->space->points, members, panel);
    for (size_t t = 0; t < targets.count; t++)
        job->residuals[targets.items[t]] -= sums[t];
}

static bool apply_by_kernel(void *context, size_t index, size_t lane, Error *err)
{
    const ResidualUpdateJob *job = context;
    Rows run = rows_chunk(job->targets.count, KERNEL_CHUNK, index);
    for (size_t first = run.first; first < run.first + run.count; first += PANEL_POINTS) {
        TRY(progress_check(job->matrix->progress, err));
        apply_to_panel(job, first / PANEL_POINTS, panel_of_lane(job->matrix, lane));
    }
    return true;
}

static bool apply_by_weights(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const ResidualUpdateJob *job = context;
    const Dual *dual = job->matrix->dual;
    Subset targets = subset_chunk(job->targets, LINEAR_CHUNK, index);
    for (size_t t = 0; t < targets.count; t++)
        job->residuals[targets.items[t]] -= point_dot(
            &dual->space->points, dual->rows.items[targets.items[t]], job->matrix->direction);
    return progress_check(job->matrix->progress, err);
}

static double double_double_weight(const Dual *dual, CoefficientDeltas deltas, size_t number)
{
    const Points *points = &dual->space->points;
    Wide sum = {0};
    for (size_t m = 0; m < deltas.variables.count; m++) {
        size_t point = dual->rows.items[deltas.variables.items[m]];
        double value = points->numbers[point * points->dense + number];
        sum = wide_add(sum, wide_times((Wide){deltas.amounts[m], 0}, value));
    }
    return sum.high;
}

void weights_of_deltas(const Dual *dual, CoefficientDeltas deltas, bool ill_conditioned,
                       double *weights)
{
    const Points *points = &dual->space->points;
    memset(weights, 0, points->width * sizeof *weights);
    for (size_t m = 0; m < deltas.variables.count; m++)
        if (deltas.amounts[m] != 0)
            point_add(points, dual->rows.items[deltas.variables.items[m]], deltas.amounts[m],
                      weights);
    for (size_t j = 0; ill_conditioned && j < points->dense; j++)
        weights[j] = double_double_weight(dual, deltas, j);
}

bool matrix_apply(const KernelMatrix *matrix, CoefficientDeltas deltas, Subset targets,
                  double *residuals, Error *err)
{
    const Dual *dual = matrix->dual;
    ResidualUpdateJob job = {matrix, deltas, targets, residuals};
    if (deltas.variables.count == 0)
        return true;
    if (!dual_is_linear(dual))
        return parallel_for(chunks_of(targets.count, KERNEL_CHUNK), apply_by_kernel, &job, err);

    weights_of_deltas(dual, deltas, matrix->ill_conditioned, matrix->direction);
    return parallel_for(chunks_of(targets.count, LINEAR_CHUNK), apply_by_weights, &job, err);
}

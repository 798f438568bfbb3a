/* Fits a normal distribution to each number column in each class. Its variance is the class's
 * own plus var_smoothing times the column's, so a column's units affect no probability.
 *
 * Each column is read once, in blocks that are sorted by class while they are in the cache.
 * Values are divided by a power of two near the column's deviation, which is exact and keeps
 * their squares in range. */
#include "model.h"

#include "fitd/algo/centring.h"
#include "fitd/base/pool.h"

#include <float.h>

enum { MIN_BLOCK_ROWS = 1024, BLOCK_ROWS_PER_CLASS = 64, BLOCKS_PER_CHECK = 256 };
enum { LINE_VALUES = 8, VALUES_AHEAD = 1024 }; /* for prefetching */

/* Limits on loaded deviations. They are far wider than any fit gives, but keep scores from
 * overflowing. */
#define MIN_DEVIATION 1e-50
#define MAX_DEVIATION 1e50

/* How to sort each block of rows by class. */
typedef struct {
    size_t block_rows, blocks;
    uint16_t *positions; /* of each row within its block */
    uint32_t *ends;      /* of each class within each block */
} ClassOrder;

/* Sums are taken about the class's first value, so they cancel little and are exactly 0 for a
 * constant. */
typedef struct {
    double pivot, count, sum, squares;
} ClassSums;

typedef struct {
    const Problem *problem;
    Progress progress;
    ClassOrder order;
    double *units, *centres, *means, *deviations;
} GaussianJob;

static size_t block_rows_for(size_t classes)
{
    return CLAMP(BLOCK_ROWS_PER_CLASS * classes, MIN_BLOCK_ROWS, UINT16_MAX);
}

size_t gaussians_bytes(const Problem *problem)
{
    enum { TABLES = 4 }; /* two stored, and two more for serving */
    size_t classes = problem->shape.classes.count, block_rows = block_rows_for(classes);
    size_t order = problem->x.rows * sizeof(uint16_t) +
                   chunks_of(problem->x.rows, block_rows) * classes * sizeof(uint32_t);
    size_t lane = block_rows * sizeof(double) + classes * sizeof(ClassSums);
    return order + parallel_lanes() * lane +
           problem->shape.layout->n_numbers * (TABLES * classes + 2) * sizeof(double);
}

static bool order_block(void *context, size_t block, size_t lane G_GNUC_UNUSED,
                        Error *err G_GNUC_UNUSED)
{
    const GaussianJob *job = context;
    size_t classes = job->problem->shape.classes.count;
    Rows rows = rows_chunk(job->problem->x.rows, job->order.block_rows, block);
    const uint32_t *labels = job->problem->classes + rows.first;
    uint32_t *next = job->order.ends + block * classes;
    for (size_t r = 0; r < rows.count; r++)
        next[labels[r]]++;
    for (uint32_t k = 0, start = 0; k < classes; k++) {
        uint32_t count = next[k];
        next[k] = start;
        start += count;
    }
    for (size_t r = 0; r < rows.count; r++)
        job->order.positions[rows.first + r] = (uint16_t)next[labels[r]]++;
    return true;
}

static void add_values(ClassSums *sums, const double *values, size_t count)
{
    for (size_t i = 0; i < count && isnan(sums->pivot); i++)
        sums->pivot = values[i];
    if (count == 0 || isnan(sums->pivot))
        return;
    PivotSums more = dense_kernels()->pivot_sums(values, count, sums->pivot);
    sums->count += more.count;
    sums->sum += more.sum;
    sums->squares += more.squares;
}

static void add_block(const GaussianJob *job, size_t j, size_t block, double *by_class,
                      ClassSums *sums)
{
    size_t classes = job->problem->shape.classes.count;
    Rows rows = rows_chunk(job->problem->x.rows, job->order.block_rows, block);
    const double *values = job->problem->x.numbers[j] + rows.first;
    const uint16_t *positions = job->order.positions + rows.first;
    double unit = job->units[j];
    size_t r = 0;
    for (; r + LINE_VALUES <= rows.count; r += LINE_VALUES) {
        __builtin_prefetch(values + r + VALUES_AHEAD, 0, 2);
#pragma GCC unroll 8
        for (size_t i = 0; i < LINE_VALUES; i++)
            by_class[positions[r + i]] = values[r + i] * unit;
    }
    for (; r < rows.count; r++)
        by_class[positions[r]] = values[r] * unit;

    const uint32_t *ends = job->order.ends + block * classes;
    for (size_t k = 0, start = 0; k < classes; start = ends[k++])
        add_values(&sums[k], by_class + start, ends[k] - start);
}

static void add_weighted_block(const GaussianJob *job, size_t j, size_t block, ClassSums *sums)
{
    const Problem *problem = job->problem;
    Rows rows = rows_chunk(problem->x.rows, job->order.block_rows, block);
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        ClassSums *of_class = &sums[problem->classes[row]];
        double value = problem->x.numbers[j][row] * job->units[j], weight = problem->weights[row];
        if (isnan(value))
            continue;
        /* This pivot follows the mean, as the first value may be an outlier of almost no weight. */
        double step = of_class->count > 0 ? value - of_class->pivot : 0;
        double fraction = weight / (of_class->count + weight);
        of_class->pivot = of_class->count > 0 ? of_class->pivot + fraction * step : value;
        of_class->squares += of_class->count * fraction * step * step;
        of_class->count += weight;
    }
}

/* A class with no value in the column takes the distribution of the whole column. */
static void finish_column(const GaussianJob *job, size_t j, const ClassSums *sums)
{
    const Problem *problem = job->problem;
    const BayesParams *params = problem->shape.params;
    size_t classes = problem->shape.classes.count;
    Moments whole = problem->shape.layout->moments[j];
    double filled = whole.deviation * job->units[j]; /* the layout fills in the mean */
    double present = 0;
    for (size_t k = 0; k < classes; k++)
        present += sums[k].count;
    double whole_variance = filled * filled * problem_weight(problem) / present;
    for (size_t k = 0; k < classes; k++) {
        double variance = whole_variance;
        if (sums[k].count > 0) {
            double offset = sums[k].sum / sums[k].count;
            job->means[j * classes + k] = sums[k].pivot - job->centres[j] + offset;
            variance = fmax(sums[k].squares / sums[k].count - offset * offset, 0);
        }
        job->deviations[j * classes + k] = sqrt(variance + params->var_smoothing * whole_variance);
    }
}

static bool fit_column(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const GaussianJob *job = context;
    const ProblemShape *shape = &job->problem->shape;
    size_t classes = shape->classes.count;
    Moments whole = shape->layout->moments[j];

    /* A column that varies only by rounding counts as constant. Its unit stays 0, so all classes
     * score alike. */
    if (whole.deviation <= fmax(2 * DBL_EPSILON * fabs(whole.mean), DBL_MIN)) {
        for (size_t k = 0; k < classes; k++)
            job->deviations[j * classes + k] = 1;
        return true;
    }
    job->units[j] = power_of_two_scale(whole.deviation);
    job->centres[j] = whole.mean * job->units[j];

    g_auto(Arena) arena = {0};
    double *by_class;
    ClassSums *sums;
    TRY(ARENA_NEW(&arena, by_class, MIN(job->order.block_rows, job->problem->x.rows), err));
    TRY(ARENA_NEW(&arena, sums, classes, err));
    for (size_t k = 0; k < classes; k++)
        sums[k].pivot = NAN;
    for (size_t block = 0; block < job->order.blocks; block++) {
        if (block % BLOCKS_PER_CHECK == 0)
            TRY(progress_step(job->progress, j, shape->layout->n_numbers, err));
        if (job->problem->weights)
            add_weighted_block(job, j, block, sums);
        else
            add_block(job, j, block, by_class, sums);
    }
    finish_column(job, j, sums);
    return true;
}

bool gaussians_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err)
{
    size_t columns = problem->shape.layout->n_numbers, classes = problem->shape.classes.count;
    GaussianJob job = {.problem = problem, .progress = progress};
    TRY(BUNDLE_ADD(arrays, "gaussian.units", job.units, columns, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.centres", job.centres, columns, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.means", job.means, columns * classes, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.deviations", job.deviations, columns * classes, err));
    if (columns == 0)
        return true;

    g_auto(Arena) arena = {0};
    ClassOrder *order = &job.order;
    order->block_rows = block_rows_for(classes);
    order->blocks = chunks_of(problem->x.rows, order->block_rows);
    TRY(ARENA_NEW(&arena, order->positions, problem->x.rows, err));
    TRY(ARENA_NEW(&arena, order->ends, order->blocks * classes, err));
    return parallel_for(order->blocks, order_block, &job, err) &&
           parallel_for(columns, fit_column, &job, err);
}

bool gaussians_prepare(Estimator *estimator, Gaussians *out, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    Gaussians gaussians = {.columns = estimator->shape.layout->n_numbers,
                           .classes = estimator->shape.classes.count};
    size_t entries = saturating_mul(gaussians.columns, gaussians.classes);
    const double *deviations;
    TRY(BUNDLE_GET(arrays, "gaussian.units", gaussians.units, gaussians.columns, err));
    TRY(BUNDLE_GET(arrays, "gaussian.centres", gaussians.centres, gaussians.columns, err));
    TRY(BUNDLE_GET(arrays, "gaussian.means", gaussians.means, entries, err));
    TRY(BUNDLE_GET(arrays, "gaussian.deviations", deviations, entries, err));

    double *inverse_deviations, *log_variances;
    TRY(ARENA_NEW(&estimator->arena, inverse_deviations, entries, err));
    TRY(ARENA_NEW(&estimator->arena, log_variances, entries, err));
    for (size_t i = 0; i < entries; i++) {
        TRY(bundle_require(fabs(gaussians.means[i]) <= GAUSSIAN_MAX_Z, "gaussian.means", err));
        TRY(bundle_require(deviations[i] >= MIN_DEVIATION && deviations[i] <= MAX_DEVIATION,
                           "gaussian.deviations", err));
        inverse_deviations[i] = 1 / deviations[i];
        log_variances[i] = 2 * log(deviations[i]);
    }
    gaussians.inverse_deviations = inverse_deviations;
    gaussians.log_variances = log_variances;
    *out = gaussians;
    return true;
}

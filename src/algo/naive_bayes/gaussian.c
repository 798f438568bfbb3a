/* A normal distribution for each number column in each class. Its variance is the class's own plus
 * var_smoothing times the column's, so no column's units bear on any probability.
 *
 * Each column is read once, in blocks that are dealt out by class while they are in the cache. It
 * is measured in a power of two near its deviation, which is exact and keeps squares in range. */
#include "model.h"

#include "fitd/algo/centring.h"
#include "fitd/base/pool.h"

#include <float.h>

enum { MIN_BLOCK_ROWS = 1024, BLOCK_ROWS_PER_CLASS = 64, BLOCKS_PER_CHECK = 256 };
enum { LINE_VALUES = 8, VALUES_AHEAD = 1024 }; /* for prefetching */

/* Far beyond what a fit gives, and near enough that no score overflows. */
#define MIN_DEVIATION 1e-50
#define MAX_DEVIATION 1e50

/* How to sort each block of rows by class. */
typedef struct {
    size_t block_rows, blocks;
    uint16_t *places; /* of each row within its block */
    uint32_t *ends;   /* of each class within each block */
} Deal;

/* Sums about the class's first value, which cancel little and are 0 for a constant. */
typedef struct {
    double pivot, count, sum, squares;
} ClassSums;

typedef struct {
    const Problem *problem;
    Progress progress;
    Deal deal;
    double *units, *centres, *means, *deviations;
} Survey;

static size_t block_rows_for(size_t classes)
{
    return CLAMP(BLOCK_ROWS_PER_CLASS * classes, MIN_BLOCK_ROWS, UINT16_MAX);
}

size_t gaussians_bytes(const Problem *problem)
{
    enum { TABLES = 4 }; /* two stored, and two more for serving */
    size_t classes = problem->shape.classes.count, block_rows = block_rows_for(classes);
    size_t deal = problem->x.rows * sizeof(uint16_t) +
                  chunks_of(problem->x.rows, block_rows) * classes * sizeof(uint32_t);
    size_t lane = block_rows * sizeof(double) + classes * sizeof(ClassSums);
    return deal + parallel_lanes() * lane +
           problem->shape.layout->n_numbers * (TABLES * classes + 2) * sizeof(double);
}

static bool deal_block(void *context, size_t block, size_t lane G_GNUC_UNUSED,
                       Error *err G_GNUC_UNUSED)
{
    const Survey *survey = context;
    size_t classes = survey->problem->shape.classes.count;
    Rows rows = rows_chunk(survey->problem->x.rows, survey->deal.block_rows, block);
    const uint32_t *labels = survey->problem->classes + rows.first;
    uint32_t *next = survey->deal.ends + block * classes;
    for (size_t r = 0; r < rows.count; r++)
        next[labels[r]]++;
    for (uint32_t k = 0, start = 0; k < classes; k++) {
        uint32_t count = next[k];
        next[k] = start;
        start += count;
    }
    for (size_t r = 0; r < rows.count; r++)
        survey->deal.places[rows.first + r] = (uint16_t)next[labels[r]]++;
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

static void add_block(const Survey *survey, size_t j, size_t block, double *dealt, ClassSums *sums)
{
    size_t classes = survey->problem->shape.classes.count;
    Rows rows = rows_chunk(survey->problem->x.rows, survey->deal.block_rows, block);
    const double *values = survey->problem->x.numbers[j] + rows.first;
    const uint16_t *places = survey->deal.places + rows.first;
    double unit = survey->units[j];
    size_t r = 0;
    for (; r + LINE_VALUES <= rows.count; r += LINE_VALUES) {
        __builtin_prefetch(values + r + VALUES_AHEAD, 0, 2);
#pragma GCC unroll 8
        for (size_t i = 0; i < LINE_VALUES; i++)
            dealt[places[r + i]] = values[r + i] * unit;
    }
    for (; r < rows.count; r++)
        dealt[places[r]] = values[r] * unit;

    const uint32_t *ends = survey->deal.ends + block * classes;
    for (size_t k = 0, start = 0; k < classes; start = ends[k++])
        add_values(&sums[k], dealt + start, ends[k] - start);
}

/* A class with no value in the column takes the distribution of the whole column. */
static void settle_column(const Survey *survey, size_t j, const ClassSums *sums)
{
    const Problem *problem = survey->problem;
    const BayesParams *params = problem->shape.params;
    size_t classes = problem->shape.classes.count;
    Moments whole = problem->shape.layout->moments[j];
    double filled = whole.deviation * survey->units[j]; /* the layout counts gaps as the mean */
    double whole_variance = filled * filled * (double)problem->x.rows / (double)whole.count;
    for (size_t k = 0; k < classes; k++) {
        double variance = whole_variance;
        if (sums[k].count > 0) {
            double offset = sums[k].sum / sums[k].count;
            survey->means[j * classes + k] = sums[k].pivot - survey->centres[j] + offset;
            variance = fmax(sums[k].squares / sums[k].count - offset * offset, 0);
        }
        survey->deviations[j * classes + k] =
            sqrt(variance + params->var_smoothing * whole_variance);
    }
}

static bool survey_column(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Survey *survey = context;
    const Shape *shape = &survey->problem->shape;
    size_t classes = shape->classes.count;
    Moments whole = shape->layout->moments[j];

    /* A spread that is mere rounding is none. With a unit of 0, all classes score alike. */
    if (whole.deviation <= fmax(2 * DBL_EPSILON * fabs(whole.mean), DBL_MIN)) {
        for (size_t k = 0; k < classes; k++)
            survey->deviations[j * classes + k] = 1;
        return true;
    }
    survey->units[j] = exact_factor(whole.deviation);
    survey->centres[j] = whole.mean * survey->units[j];

    g_auto(Arena) arena = {0};
    double *dealt;
    ClassSums *sums;
    TRY(ARENA_NEW(&arena, dealt, MIN(survey->deal.block_rows, survey->problem->x.rows), err));
    TRY(ARENA_NEW(&arena, sums, classes, err));
    for (size_t k = 0; k < classes; k++)
        sums[k].pivot = NAN;
    for (size_t block = 0; block < survey->deal.blocks; block++) {
        if (block % BLOCKS_PER_CHECK == 0)
            TRY(progress_step(survey->progress, j, shape->layout->n_numbers, err));
        add_block(survey, j, block, dealt, sums);
    }
    settle_column(survey, j, sums);
    return true;
}

bool gaussians_fit(const Problem *problem, Progress progress, Bundle *arrays, Error *err)
{
    size_t columns = problem->shape.layout->n_numbers, classes = problem->shape.classes.count;
    Survey survey = {.problem = problem, .progress = progress};
    TRY(BUNDLE_ADD(arrays, "gaussian.units", survey.units, columns, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.centres", survey.centres, columns, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.means", survey.means, columns * classes, err));
    TRY(BUNDLE_ADD(arrays, "gaussian.deviations", survey.deviations, columns * classes, err));
    if (columns == 0)
        return true;

    g_auto(Arena) arena = {0};
    Deal *deal = &survey.deal;
    deal->block_rows = block_rows_for(classes);
    deal->blocks = chunks_of(problem->x.rows, deal->block_rows);
    TRY(ARENA_NEW(&arena, deal->places, problem->x.rows, err));
    TRY(ARENA_NEW(&arena, deal->ends, deal->blocks * classes, err));
    return parallel_for(deal->blocks, deal_block, &survey, err) &&
           parallel_for(columns, survey_column, &survey, err);
}

bool gaussians_prepare(Estimator *estimator, Gaussians *out, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    Gaussians gaussians = {.columns = estimator->shape.layout->n_numbers,
                           .classes = estimator->shape.classes.count};
    size_t entries = size_times(gaussians.columns, gaussians.classes);
    const double *deviations;
    TRY(BUNDLE_GET(arrays, "gaussian.units", gaussians.units, gaussians.columns, err));
    TRY(BUNDLE_GET(arrays, "gaussian.centres", gaussians.centres, gaussians.columns, err));
    TRY(BUNDLE_GET(arrays, "gaussian.means", gaussians.means, entries, err));
    TRY(BUNDLE_GET(arrays, "gaussian.deviations", deviations, entries, err));

    double *sharpness, *log_variances;
    TRY(ARENA_NEW(&estimator->arena, sharpness, entries, err));
    TRY(ARENA_NEW(&estimator->arena, log_variances, entries, err));
    for (size_t i = 0; i < entries; i++) {
        TRY(bundle_require(fabs(gaussians.means[i]) <= GAUSSIAN_REACH, "gaussian.means", err));
        TRY(bundle_require(deviations[i] >= MIN_DEVIATION && deviations[i] <= MAX_DEVIATION,
                           "gaussian.deviations", err));
        sharpness[i] = 1 / deviations[i];
        log_variances[i] = 2 * log(deviations[i]);
    }
    gaussians.sharpness = sharpness;
    gaussians.log_variances = log_variances;
    *out = gaussians;
    return true;
}

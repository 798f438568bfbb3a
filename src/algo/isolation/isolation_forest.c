/* Finds unusual rows, as those that random cuts soon separate from the others. The parts:
 *
 *     columns    lists what a tree may cut
 *     grower     grows a tree
 *     extremes   judges the values that the trees' samples lack
 *     model      scores and explains rows */
#include "algo/trees/query.h"
#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/fraction.h"
#include "grower.h"
#include "model.h"

enum {
    AUTO_SAMPLES = 256,
    SUMMARY_ROWS = 10000, /* the rows that are scored, unless a contamination is given */
};

/* No fixed threshold suits every table: ordinary rows score up to 0.55 in one, and 0.8 in another.
 * So auto takes a quantile of the training scores. The lower limit spares a table that has no
 * strange rows, and the upper one keeps a table with many from hiding the wildest. */
#define AUTO_CONTAMINATION 0.01
#define MIN_AUTO_THRESHOLD 0.6
#define MAX_AUTO_THRESHOLD 0.8

typedef struct {
    int64_t n_estimators;
    NumberOrWord max_samples, contamination, max_features;
} IsolationParams;

static const Param param_rows[] = {
    PARAM_INT(IsolationParams, n_estimators, .initial = "100", .min = 1, .max = 5000,
              .help = "The number of trees. More give steadier scores."),
    PARAM_MIXED(IsolationParams, max_samples, .initial = "auto", .above_min = true,
                .words = PARAM_WORDS("auto"),
                .help =
                    "The rows that each tree is grown on: a count, or a fraction. auto is 256."),
    PARAM_MIXED(IsolationParams, contamination, .initial = "auto", .above_min = true, .max = 0.5,
                .words = PARAM_WORDS("auto"),
                .help = "The fraction of the training rows to flag as anomalies. auto is 0.01, "
                        "with the threshold kept between the scores 0.6 and 0.8."),
    PARAM_MIXED(IsolationParams, max_features, .initial = "all", .above_min = true,
                .words = PARAM_WORDS("all"),
                .help = "The columns that each tree may cut: a count, a fraction, or all."),
};

/* Resolves a count or a fraction of `total`. A word stands for `by_default`. */
static bool resolve_count(NumberOrWord given, const char *name, size_t total, size_t by_default,
                          size_t *out, Error *err)
{
    if (isnan(given.number))
        *out = MIN(by_default, total);
    else if (!given.whole && given.number <= 1)
        *out = total > 0 ? MAX(fraction_floor(given.number, total), 1) : 0;
    else if (given.number == floor(given.number))
        *out = (size_t)fmin(given.number, (double)total);
    else
        return fail(err, ERR_INVALID, name, "%s is %g; give a whole number, or a fraction up to 1",
                    name, given.number);
    return true;
}

static bool settings_of(const Problem *problem, Arena *arena, IsolationSettings *out, Error *err)
{
    const IsolationParams *params = problem->shape.params;
    IsolationSettings settings = {.problem = problem};
    TRY(isolation_columns_list(problem->shape.layout, arena, &settings.columns, err));
    TRY(resolve_count(params->max_samples, "max_samples", problem->x.rows, AUTO_SAMPLES,
                      &settings.max_samples, err));
    TRY(resolve_count(params->max_features, "max_features", settings.columns.count, SIZE_MAX,
                      &settings.max_features, err));
    if (problem->x.rows < 2)
        return fail(err, ERR_INVALID, NULL,
                    "one row cannot show what is usual; send at least 2 rows");
    if (settings.max_samples < 2)
        return fail(err, ERR_INVALID, "max_samples",
                    "max_samples gives each tree 1 row; ask for at least 2, or for 1.0 to use all");
    if (settings.max_samples * (size_t)params->n_estimators > MAX_STREAM_ITEMS / 2)
        return fail(err, ERR_INVALID, "max_samples",
                    "the trees would be too large to store; lower max_samples or n_estimators");
    *out = settings;
    return true;
}

static size_t rows_to_score(const Problem *problem)
{
    const IsolationParams *params = problem->shape.params;
    return isnan(params->contamination.number) ? MIN(problem->x.rows, SUMMARY_ROWS)
                                               : problem->x.rows;
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    /* A node is held in its tree's buffers, which have spare room, and then in the bundle and as a
     * packed node. Since their depth is limited, trees have fewer nodes than rows. */
    enum { NODE_BYTES = 40, ROUTE_BYTES = 24, MAX_MEAN_ROUTES = 8, SCORE_BYTES = 48 };
    const IsolationParams *params = problem->shape.params;
    const Features *x = &problem->x;
    const Layout *layout = x->layout;
    g_auto(Arena) arena = {0};
    IsolationSettings settings;
    TRY(settings_of(problem, &arena, &settings, err));
    size_t routes = 0, scored = rows_to_score(problem);
    for (size_t c = 0; c < layout->n_categories; c++)
        routes += MIN(layout_levels(layout, c), MAX_MEAN_ROUTES);
    size_t node_bytes = NODE_BYTES + ROUTE_BYTES * routes / layout->sources.count / 2;
    size_t copied_row_bytes = scored < x->rows ? layout_row_entries(layout) * sizeof(double) : 0;
    *bytes = (size_t)params->n_estimators * (settings.max_samples * node_bytes + sizeof(FlatTree)) +
             parallel_lanes() * isolation_grower_bytes(&settings) + extremes_fit_bytes(x) +
             scored * (SCORE_BYTES + copied_row_bytes);
    return true;
}

typedef struct {
    const IsolationSettings *settings;
    FlatTree *trees;
    size_t n_trees;
    Progress progress;
} IsolationGrowJob;

static bool grow_tree(void *context, size_t tree, size_t lane G_GNUC_UNUSED, Error *err)
{
    const IsolationGrowJob *job = context;
    TRY(progress_step(job->progress, tree, job->n_trees, err));
    return isolation_tree_grow(job->settings, rng_stream(job->settings->problem->seed, tree),
                               &job->trees[tree], err);
}

static bool fit_trees(const IsolationSettings *settings, Progress progress, Bundle *arrays,
                      Error *err)
{
    const IsolationParams *params = settings->problem->shape.params;
    g_auto(Arena) arena = {0};
    IsolationGrowJob job = {settings, NULL, (size_t)params->n_estimators, progress};
    TRY(flat_trees_new(job.n_trees, &arena, &job.trees, err));
    TRY(parallel_for(job.n_trees, grow_tree, &job, err));
    return flat_trees_store_nodes(settings->problem, job.trees, job.n_trees, arrays, err) &&
           bundle_add(arrays, "class.weights", ARRAY_F64, 0, err) &&
           bundle_put_size(arrays, "max_samples", settings->max_samples, err);
}

typedef struct {
    IsolationModel model;
    Features x;
    double *scores;
    Progress progress;
} IsolationScoreJob;

static bool score_block(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const IsolationScoreJob *job = context;
    Rows rows = rows_chunk(job->x.rows, PREDICT_BLOCK_ROWS, index);
    TRY(progress_step(job->progress, rows.first, job->x.rows, err));
    return isolation_score(&job->model, &job->x, rows, job->scores + rows.first, err);
}

/* The quantile 1 - contamination, interpolated as scikit-learn does. */
static bool find_threshold(const double *scores, size_t count, double contamination, double *out,
                           Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, count, err) && sort_order(scores, count, order, err));
    double rank = (1 - contamination) * (double)(count - 1);
    size_t below = MIN((size_t)rank, count - 2);
    double low = scores[order[below]], high = scores[order[below + 1]];
    *out = low + (high - low) * (rank - (double)below);
    return true;
}

static bool store_summary(const double *scores, size_t count, double threshold, Bundle *arrays,
                          Error *err)
{
    double *histogram;
    size_t anomalies = 0;
    TRY(BUNDLE_ADD(arrays, "score_histogram", histogram, SCORE_BINS, err));
    for (size_t row = 0; row < count; row++) {
        histogram[MIN((size_t)(scores[row] * SCORE_BINS), SCORE_BINS - 1)]++;
        anomalies += is_anomaly(scores[row], threshold);
    }
    for (size_t bin = 0; bin < SCORE_BINS; bin++)
        histogram[bin] /= (double)count;
    return bundle_put_number(arrays, "threshold", threshold, err) &&
           bundle_put_number(arrays, "anomaly_fraction", (double)anomalies / (double)count, err);
}

/* Scores the training rows, and stores the threshold and a summary of the scores. */
static bool fit_threshold(const Problem *problem, Progress progress, Bundle *arrays, Error *err)
{
    const IsolationParams *params = problem->shape.params;
    g_auto(Arena) arena = {0};
    IsolationScoreJob job = {.x = problem->x, .progress = progress};
    size_t count = rows_to_score(problem);
    Sample sample;
    if (count < problem->x.rows)
        TRY(sample_evenly(problem->x.rows, count, &arena, &sample, err) &&
            sample_features(&problem->x, sample, &arena, &job.x, err));
    TRY(isolation_open(&problem->shape, arrays, &arena, &job.model, err));
    TRY(ARENA_NEW(&arena, job.scores, count, err));
    TRY(parallel_for(chunks_of(count, PREDICT_BLOCK_ROWS), score_block, &job, err));
    bool is_auto = isnan(params->contamination.number);
    double contamination = is_auto ? AUTO_CONTAMINATION : params->contamination.number, threshold;
    TRY(find_threshold(job.scores, count, contamination, &threshold, err));
    if (is_auto)
        threshold = CLAMP(threshold, MIN_AUTO_THRESHOLD, MAX_AUTO_THRESHOLD);
    return store_summary(job.scores, count, threshold, arrays, err);
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    IsolationSettings settings;
    TRY(settings_of(problem, &arena, &settings, err));
    TRY(fit_trees(&settings, progress_part(problem->progress, 0, 0.5), arrays, err));
    TRY(extremes_fit(problem, &settings.columns, arrays, err));
    return fit_threshold(problem, progress_part(problem->progress, 0.5, 1), arrays, err);
}

const Algorithm isolation_forest_algorithm = {
    .name = "isolation_forest",
    .help = "Finds unusual rows, as those that a few random cuts separate from all the others.",
    .tasks = {[TASK_ANOMALY_DETECTION] = true},
    .input = INPUT_COLUMNS,
    .handles_missing = true,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(IsolationParams, param_rows),
    .plan = plan,
    .fit = fit,
    .prepare = isolation_prepare,
    .describe = isolation_describe,
    .predict = isolation_predict,
    .onnx = isolation_onnx,
    .explain = isolation_explain,
    .score = isolation_write_metrics,
    .queries = tree_queries,
};

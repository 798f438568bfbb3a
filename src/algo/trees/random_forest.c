/* The mean of many trees, each grown on a bootstrap sample of the rows and choosing each split
 * among a few features drawn at random (Breiman, 2001). Each thread grows whole trees, from
 * the parts that decision_tree.c describes. */
#include "fitd/base/pool.h"
#include "fitd/math/fraction.h"
#include "flatten.h"
#include "grower.h"
#include "onnx.h"
#include "out_of_bag.h"
#include "prune.h"
#include "query.h"
#include "shapley.h"
#include "tree_bytes.h"
#include "tree_features.h"

/* The points on the progress bar at which binning and growing end. */
#define BINNING_END 0.03
#define GROWING_END 0.92

enum { FEATURES_AUTO, FEATURES_SQRT, FEATURES_LOG2 };

static const Param param_rows[] = {
    PARAM_INT(TreeParams, n_estimators, .initial = "100", .min = 1, .max = 5000,
              .help = "The number of trees. More give steadier predictions."),
    PARAM_MIXED(TreeParams, max_features, .initial = "auto", .nullable = true, .above_min = true,
                .words = PARAM_WORDS("auto", "sqrt", "log2"),
                .help = "How many features each split chooses among: sqrt or log2 of their "
                        "number, a count, a share, or null for all. auto is sqrt for classes "
                        "and all for regression."),
    PARAM_BOOL(TreeParams, bootstrap, .initial = "true",
               .help = "Grow each tree on rows drawn with replacement. With false, each has all "
                       "the rows and there is no oob_score."),
    PARAM_INT(TreeParams, max_bins, .initial = "255", .nullable = true, .min = 2,
              .help = "A number with more distinct values than this is split only between as "
                      "many bins of about equal rows, which is faster. null tries every value."),
    TREE_PARAM_ROWS,
};

static bool resolve_max_features(const ProblemShape *shape, size_t *out, Error *err)
{
    NumberOrWord given = ((const TreeParams *)shape->params)->max_features;
    double all = (double)tree_feature_count(shape->layout), count = given.number;
    if (given.word == FEATURES_SQRT ||
        (given.word == FEATURES_AUTO && shape->task == TASK_CLASSIFICATION))
        count = sqrt(all);
    else if (given.word == FEATURES_LOG2)
        count = log2(all);
    else if (isnan(count))
        count = all;
    else if (!given.whole && count <= 1)
        count = (double)fraction_floor(count, tree_feature_count(shape->layout));
    else if (count != floor(count))
        return fail(err, ERR_INVALID, "max_features",
                    "max_features is %g; give a whole number of features, or a share up to 1",
                    count);
    *out = (size_t)CLAMP(count, 1, all);
    return true;
}

static bool forest_settings(const Problem *problem, Arena *arena, TreeSettings *out, Error *err)
{
    const TreeParams *params = problem->shape.params;
    TreeSettings settings;
    TRY(tree_settings_of(problem, params->bootstrap, arena, &settings, err));
    TRY(resolve_max_features(&problem->shape, &settings.max_features, err));
    if (params->max_bins != PARAM_UNSET)
        settings.max_bins = (size_t)params->max_bins;
    *out = settings;
    return true;
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const TreeParams *params = problem->shape.params;
    g_auto(Arena) arena = {0};
    double rows = (double)problem->x.rows, trees = (double)params->n_estimators;
    TreeSettings settings;
    TreeBytes tree;
    TRY(forest_settings(problem, &arena, &settings, err));
    double left_out = params->bootstrap ? exp(-(double)settings.tree_copies / rows) : 0;
    TRY(tree_bytes(problem, &settings, rows * (1 - left_out), trees, &tree, err));

    /* A buffer may have half as much capacity again as it uses. Flat trees are freed one stream
     * at a time as they are stored, before any tree is prepared. */
    double lane = grower_bytes(problem) + rows * sizeof(TreeSample) + 1.5 * tree.growing;
    double total = training_set_bytes(problem, &settings) +
                   fmin((double)parallel_lanes(), trees) * lane +
                   trees * (tree.stored + fmax(0.75 * tree.stored, tree.prepared) + rows / 8);
    *bytes = (size_t)fmin(total, (double)(SIZE_MAX / 2));
    return true;
}

/* Draws samples in proportion to their copies, by the guide table of Chen and Asau (1974). */
typedef struct {
    uint32_t *ends;  /* the running total of the samples' copies; NULL if each has one */
    uint32_t *guide; /* for each of `count` equal ranges of copies, the first sample in it */
    size_t count, copies, draws;
} BootstrapSampler;

static bool sampler_init(BootstrapSampler *sampler, const TrainingSet *data, Arena *arena,
                         Error *err)
{
    size_t count = data->n_samples, copies = 0, all_copies = 0;
    const uint32_t *row_copies = data->settings.row_copies;
    *sampler = (BootstrapSampler){.count = count, .copies = count, .draws = count};
    if (!row_copies)
        return true;
    TRY(ARENA_NEW(arena, sampler->ends, count, err) &&
        ARENA_NEW(arena, sampler->guide, count, err));
    for (size_t i = 0; i < count; i++)
        sampler->ends[i] = (uint32_t)(copies += data->samples[i].copies);
    for (uint32_t range = 0, i = 0; range < count; range++) {
        while (sampler->ends[i] <= range * copies / count)
            i++;
        sampler->guide[range] = i;
    }
    /* A class of weight 0 has no samples, and its part of the draws is not made. */
    for (size_t row = 0; row < data->problem->x.rows; row++)
        all_copies += row_copies[row];
    sampler->copies = copies;
    sampler->draws = chunks_of(data->settings.tree_copies * copies, MAX(all_copies, 1));
    return true;
}

static size_t draw_sample(const BootstrapSampler *sampler, Rng *rng)
{
    size_t copy = rng_below(rng, sampler->copies);
    if (!sampler->ends)
        return copy;
    size_t i = sampler->guide[copy * sampler->count / sampler->copies];
    while (sampler->ends[i] <= copy)
        i++;
    return i;
}

/* What one thread keeps from tree to tree. */
typedef struct {
    Grower *grower;
    TreeSample *samples;
    Tree tree;
    Arena arena;
} ForestLane;

typedef struct {
    const TrainingSet *data;
    size_t n_trees;
    InBagRows bags; /* bags.words is NULL without the bootstrap */
    BootstrapSampler sampler;
    ForestLane *lanes;
    FlatTree *flats;
} ForestJob;

static void lane_clear(void *object)
{
    ForestLane *lane = object;
    tree_clear(&lane->tree);
    arena_clear(&lane->arena);
}

/* Draws a bootstrap sample. Moves the samples that were drawn to the front, marks their rows in
 * `bag`, and returns how many distinct ones there are. */
static size_t bootstrap(TreeSample *samples, BootstrapSampler sampler, Rng *rng, uint64_t *bag)
{
    size_t count = sampler.count;
    for (size_t i = 0; i < count; i++)
        samples[i].copies = 0;
    for (size_t i = 0; i < sampler.draws; i++)
        samples[draw_sample(&sampler, rng)].copies++;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        TreeSample sample = samples[i];
        bag[sample.row / 64] |= (uint64_t)(sample.copies > 0) << sample.row % 64;
        samples[kept] = sample;
        kept += sample.copies > 0;
    }
    return kept;
}

static bool grow_tree(void *context, size_t index, size_t lane_index, Error *err)
{
    const ForestJob *job = context;
    const TrainingSet *data = job->data;
    ForestLane *lane = &job->lanes[lane_index];
    size_t count = data->n_samples;
    TRY(progress_step(progress_part(data->problem->progress, BINNING_END, GROWING_END), index,
                      job->n_trees, err));
    if (!lane->samples)
        TRY(growers_new(data, 1, &lane->arena, &lane->grower, err) &&
            ARENA_NEW(&lane->arena, lane->samples, count, err));

    Rng rng = rng_stream(data->problem->seed, index);
    InBagRows bags = job->bags;
    memcpy(lane->samples, data->samples, count * sizeof(TreeSample));
    if (bags.words)
        count = bootstrap(lane->samples, job->sampler, &rng, bags.words + index * bags.stride);
    return tree_start(&lane->tree, (TreeNode){.count = (uint32_t)count}, err) &&
           grower_grow(lane->grower, &lane->tree, lane->samples, &rng, err) &&
           tree_prune(data, &lane->tree, err) &&
           tree_flatten(data, &lane->tree, &job->flats[index], err);
}

static bool grow_forest(const Problem *problem, InBagRows bags, Bundle *arrays, Error *err)
{
    const TreeParams *params = problem->shape.params;
    g_auto(Arena) arena = {0};
    TreeSettings settings;
    TrainingSet data;
    ForestJob job = {.data = &data, .n_trees = (size_t)params->n_estimators, .bags = bags};
    TRY(forest_settings(problem, &arena, &settings, err));
    TRY(training_set_new(problem, &settings, progress_part(problem->progress, 0, BINNING_END),
                         &arena, &data, err));
    TRY(sampler_init(&job.sampler, &data, &arena, err));
    TRY(flat_trees_new(job.n_trees, &arena, &job.flats, err));
    TRY(ARENA_NEW(&arena, job.lanes, parallel_lanes(), err));
    for (size_t lane = 0; lane < parallel_lanes(); lane++)
        arena_adopt(&arena, &job.lanes[lane], lane_clear);
    return parallel_for(job.n_trees, grow_tree, &job, err) &&
           flat_trees_store(&data, job.flats, job.n_trees, arrays, err);
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    const TreeParams *params = problem->shape.params;
    if (!params->bootstrap)
        return grow_forest(problem, (InBagRows){0}, arrays, err);

    g_auto(Arena) arena = {0};
    InBagRows bags = {.stride = chunks_of(problem->x.rows, 64)};
    Ensemble ensemble;
    double score;
    TRY(ARENA_NEW(&arena, bags.words, bags.stride * (size_t)params->n_estimators, err));
    TRY(grow_forest(problem, bags, arrays, err));
    TRY(ensemble_open(&problem->shape, arrays, &arena, &ensemble, err));
    TRY(out_of_bag_score(problem, &ensemble, &bags,
                         progress_part(problem->progress, GROWING_END, 1), &score, err));
    return !isfinite(score) || bundle_put_number(arrays, "oob_score", score, err);
}

static bool find_score(const Estimator *estimator, double *out, Error *err)
{
    if (bundle_count(estimator->arrays, "oob_score") > 0)
        return bundle_number(estimator->arrays, "oob_score", out, err);
    *out = NAN;
    return true;
}

static bool prepare(Estimator *estimator, Error *err)
{
    double score;
    return find_score(estimator, &score, err) && ensemble_prepare(estimator, err);
}

static bool describe(const Estimator *estimator, Writer *out, Error *err)
{
    double score;
    TRY(find_score(estimator, &score, err));
    write_string(out, "criterion", criterion_names[criterion_of(&estimator->shape)]);
    write_number(out, "oob_score", score);
    ensemble_describe(estimator->state, out);
    return true;
}

const Algorithm random_forest_algorithm = {
    .name = "random_forest",
    .help = "Averages many decision trees. It predicts well on most tables without tuning.",
    .tasks = {[TASK_CLASSIFICATION] = true, [TASK_REGRESSION] = true},
    .input = INPUT_COLUMNS,
    .handles_missing = true,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(TreeParams, param_rows),
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = ensemble_predict,
    .onnx = ensemble_onnx,
    .explain = ensemble_explain,
    .queries = tree_queries,
};

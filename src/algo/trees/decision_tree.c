/* One tree, by CART (Breiman et al., 1984) or, with multiway splits, ID3 and C4.5 (Quinlan, 1986
 * and 1993). Every threshold is tried.
 *
 * random_forest.c uses the same parts. In the order of a fit, they are:
 *
 *     training_set, binning    sort each feature once, and replace its values by bins
 *     grower, parallel_grower  visit the nodes, and partition each one's samples by its best split
 *     node_stats               computes a node's weight and impurity
 *     split                    finds the best split on one feature, in three steps:
 *       coarse_histogram       rules out most thresholds by a bound on their gain
 *       entries                lists the samples in order of bin
 *       criterion              scans that list for the highest gain
 *     prune, flatten           turn a grown tree into the stored arrays
 *     ensemble                 verifies those arrays, and packs them for `predict` and `shapley`
 *     tree_view                unpacks one tree for `query` and `print` */
#include "fitd/base/pool.h"
#include "flatten.h"
#include "grower.h"
#include "onnx.h"
#include "parallel_grower.h"
#include "predict.h"
#include "prune.h"
#include "query.h"
#include "shapley.h"
#include "tree_bytes.h"
#include "tree_features.h"

#include <float.h>

/* The fraction of the progress bar that binning takes. */
#define BINNING_PROGRESS 0.15

static const Param param_rows[] = {TREE_PARAM_ROWS};

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    double rows = (double)problem->x.rows;
    TreeSettings settings;
    TreeBytes tree;
    TRY(tree_settings_of(problem, false, &arena, &settings, err));
    TRY(tree_bytes(problem, &settings, rows, 1, &tree, err));

    /* A buffer may have half as much capacity again as it uses, and subtrees are copied into the
     * whole tree. */
    double lanes = (double)parallel_lanes(), renumbering = (lanes + 1) * rows * sizeof(uint32_t);
    double growing = lanes * grower_bytes(problem) + renumbering + 2 * tree.growing;
    double storing = 1.5 * tree.growing + 2.5 * tree.stored + tree.prepared;
    *bytes = (size_t)(training_set_bytes(problem, &settings) + fmax(growing, storing));
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Tree) tree = {0};
    TreeSettings settings;
    TrainingSet data;
    FlatTree *flat;
    double *scores;
    TRY(tree_settings_of(problem, false, &arena, &settings, err));
    TRY(training_set_new(problem, &settings, progress_part(problem->progress, 0, BINNING_PROGRESS),
                         &arena, &data, err));
    TRY(BUNDLE_ADD(arrays, "root.scores", scores, data.n_features, err));
    TRY(grow_in_parallel(&data, progress_part(problem->progress, BINNING_PROGRESS, 1), &tree,
                         scores, err));
    for (size_t i = 0; i < data.n_features; i++)
        scores[i] = fmin(ldexp(scores[i], -2 * data.target_shift), DBL_MAX);
    TRY(tree_prune(&data, &tree, err));
    return flat_trees_new(1, &arena, &flat, err) && tree_flatten(&data, &tree, flat, err) &&
           flat_trees_store(&data, flat, 1, arrays, err);
}

static bool find_scores(const Estimator *estimator, const double **out, Error *err)
{
    return BUNDLE_GET(estimator->arrays, "root.scores", *out,
                      tree_feature_count(estimator->shape.layout), err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    const double *scores;
    return find_scores(estimator, &scores, err) && ensemble_prepare(estimator, err);
}

static bool describe(const Estimator *estimator, Writer *out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    const double *scores;
    StoredNode root;
    TRY(find_scores(estimator, &scores, err));
    TRY(ensemble_read(estimator->state, &(StreamCursor){0}, &root, err));

    write_string(out, "criterion", criterion_names[criterion_of(&estimator->shape)]);
    ensemble_describe(estimator->state, out);
    write_object(out, "root");
    if (root.n_children > 0)
        write_text(out, "feature", tree_feature_name(layout, root.feature));
    else
        write_null(out, "feature");
    write_object(out, "scores");
    for (size_t i = 0; i < tree_feature_count(layout); i++) {
        Text name = tree_feature_name(layout, i);
        g_autofree char *key = g_strndup(name.bytes, name.length);
        write_number(out, key, scores[i]);
    }
    write_end(out);
    write_end(out);
    return true;
}

const Algorithm decision_tree_algorithm = {
    .name = "decision_tree",
    .help = "Predicts a class or a number by a chain of questions that people can read.",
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

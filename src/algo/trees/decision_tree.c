/* One tree, by CART (Breiman et al., 1984) or, with multiway splits, ID3 and C4.5 (Quinlan, 1986
 * and 1993). Every threshold is tried. */
#include "attributes.h"
#include "crew.h"
#include "fitd/base/pool.h"
#include "grower.h"
#include "harvest.h"
#include "query.h"
#include "shapley.h"
#include "vote.h"

#include <float.h>

/* The share of the progress that goes to ranking the columns. */
#define RANKING_SHARE 0.15

static const Param param_rows[] = {TREE_PARAM_ROWS};

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    double rows = (double)problem->x.rows;
    Settings settings;
    TreeBytes tree;
    TRY(settings_of(problem, &arena, &settings, err));
    TRY(tree_bytes(problem, &settings, rows, &tree, err));

    /* Buffers grow by half, and limbs are copied into the trunk. */
    double lanes = (double)parallel_lanes(), renumbering = (lanes + 1) * rows * sizeof(uint32_t);
    double growing = lanes * grower_bytes(problem) + renumbering + 2 * tree.growing;
    double storing = 1.5 * tree.growing + 2.5 * tree.stored + tree.prepared;
    *bytes = (size_t)(lesson_bytes(problem, &settings) + fmax(growing, storing));
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Tree) tree = {0};
    Settings settings;
    Lesson lesson;
    Harvest *harvest;
    double *scores;
    TRY(settings_of(problem, &arena, &settings, err));
    TRY(lesson_new(problem, &settings, progress_part(problem->progress, 0, RANKING_SHARE), &arena,
                   &lesson, err));
    TRY(BUNDLE_ADD(arrays, "root.scores", scores, lesson.n_attributes, err));
    TRY(crew_grow(&lesson, progress_part(problem->progress, RANKING_SHARE, 1), &tree, scores, err));
    for (size_t i = 0; i < lesson.n_attributes; i++)
        scores[i] = fmin(ldexp(scores[i], -2 * lesson.target_shift), DBL_MAX);
    return harvests_new(1, &arena, &harvest, err) && harvest_tree(&lesson, &tree, harvest, err) &&
           harvests_store(&lesson, harvest, 1, arrays, err);
}

static bool find_scores(const Estimator *estimator, const double **out, Error *err)
{
    return BUNDLE_GET(estimator->arrays, "root.scores", *out,
                      attribute_count(estimator->shape.layout), err);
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
    TRY(ensemble_read(estimator->state, &(Bookmark){0}, &root, err));

    write_string(out, "criterion", criterion_names[criterion_of(&estimator->shape)]);
    ensemble_describe(estimator->state, out);
    write_object(out, "root");
    if (root.n_children > 0)
        write_text(out, "feature", attribute_name(layout, root.attribute));
    else
        write_null(out, "feature");
    write_object(out, "scores");
    for (size_t i = 0; i < attribute_count(layout); i++) {
        Text name = attribute_name(layout, i);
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
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(TreeParams, param_rows),
    .tuning.settings = {[TASK_CLASSIFICATION] = "[{}, {'max_depth':6,'min_samples_leaf':5}]",
                        [TASK_REGRESSION] = "[{}, {'max_depth':6,'min_samples_leaf':5}]"},
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = ensemble_predict,
    .explain = ensemble_explain,
    .queries = tree_queries,
};

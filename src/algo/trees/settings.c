#include "settings.h"

#include "fitd/math/fraction.h"

const char *const criterion_names[] = {"gini", "entropy", "gain_ratio", "squared_error", NULL};

Criterion criterion_of(const ProblemShape *shape)
{
    const TreeParams *params = shape->params;
    if (params->criterion != PARAM_UNSET)
        return (Criterion)params->criterion;
    return shape->task == TASK_REGRESSION ? CRITERION_SQUARED_ERROR : CRITERION_GINI;
}

static bool check_task(const ProblemShape *shape, Error *err)
{
    const TreeParams *params = shape->params;
    Criterion criterion = criterion_of(shape);
    bool regression = shape->task == TASK_REGRESSION;
    if (regression && criterion != CRITERION_SQUARED_ERROR)
        return fail(err, ERR_INVALID, "criterion",
                    "the criterion %s is for classification, and the task is regression; use "
                    "squared_error, or set task=classification",
                    criterion_names[criterion]);
    if (!regression && criterion == CRITERION_SQUARED_ERROR)
        return fail(err, ERR_INVALID, "criterion",
                    "the criterion squared_error is for regression, and the task is "
                    "classification; use gini, entropy or gain_ratio, or set task=regression");
    if (regression && params->class_weight)
        return fail(err, ERR_INVALID, "class_weight",
                    "class_weight is for classification, and the task is regression; leave it "
                    "out, or set task=classification");
    return true;
}

/* As in scikit-learn, an integer is a count of rows, and a real number up to 1 is a fraction of
 * them. */
static bool resolve_row_count(NumberOrWord given, const char *name, size_t rows, size_t *out,
                              Error *err)
{
    bool is_fraction = !given.whole && given.number <= 1;
    if (!is_fraction && given.number != floor(given.number))
        return fail(err, ERR_INVALID, name,
                    "%s is %g; give a whole number of rows, or a share of them up to 1", name,
                    given.number);
    *out = is_fraction ? fraction_ceil(given.number, rows)
                       : (size_t)fmin(given.number, (double)rows + 1);
    return true;
}

bool tree_settings_of(const Problem *problem, Arena *arena, TreeSettings *out, Error *err)
{
    const TreeParams *params = problem->shape.params;
    size_t rows = problem->x.rows;
    TreeSettings settings = {
        .criterion = criterion_of(&problem->shape),
        .multiway = params->split == SPLIT_MULTIWAY,
        .max_depth = params->max_depth == PARAM_UNSET ? SIZE_MAX : (size_t)params->max_depth,
        .ccp_alpha = params->ccp_alpha,
        .max_bins = SIZE_MAX,
    };
    TRY(check_task(&problem->shape, err));
    TRY(resolve_row_count(params->min_samples_leaf, "min_samples_leaf", rows,
                          &settings.min_samples_leaf, err));
    TRY(resolve_row_count(params->min_samples_split, "min_samples_split", rows,
                          &settings.min_samples_split, err));
    settings.min_samples_split = MAX(settings.min_samples_split, 2 * settings.min_samples_leaf);
    if (problem->shape.task == TASK_CLASSIFICATION)
        TRY(class_weights(problem, params->class_weight, arena, &settings.class_weights, err));
    *out = settings;
    return true;
}

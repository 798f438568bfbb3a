#include "settings.h"

#include "fitd/algo/weights.h"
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
 * them. The result is in copies, each of which counts as `unit` rows. A count of at most `no_limit`
 * sets no limit, however light the rows. */
static bool resolve_row_count(NumberOrWord given, const char *name, size_t no_limit, size_t copies,
                              double unit, size_t *out, Error *err)
{
    bool is_fraction = !given.whole && given.number <= 1;
    if (!is_fraction && given.number != floor(given.number))
        return fail(err, ERR_INVALID, name,
                    "%s is %g; give a whole number of rows, or a share of them up to 1", name,
                    given.number);
    double count = given.number <= (double)no_limit ? given.number : ceil(given.number / unit);
    *out =
        is_fraction ? fraction_ceil(given.number, copies) : (size_t)fmin(count, (double)copies + 1);
    return true;
}

/* A bootstrap draws once for each copy, as it would from a table of the copies. If the weights are
 * not whole, or that would be too many draws, it draws once for each row, as scikit-learn does. */
static size_t count_draws(const Problem *problem, IntegerWeights weights)
{
    enum { MAX_DRAWS_PER_ROW = 16, FEW_DRAWS = 1 << 16 };
    size_t rows = problem->x.rows, copies = (size_t)weights.total;
    return weights.unit == 1 && copies <= MAX(MAX_DRAWS_PER_ROW * rows, FEW_DRAWS) ? copies : rows;
}

bool tree_settings_of(const Problem *problem, bool bootstrap, Arena *arena, TreeSettings *out,
                      Error *err)
{
    const TreeParams *params = problem->shape.params;
    IntegerWeights weights;
    TRY(integer_weights_of(problem, arena, &weights, err));
    size_t copies = bootstrap ? count_draws(problem, weights) : (size_t)weights.total;
    double unit = problem_size(problem) / (double)copies;
    TreeSettings settings = {
        .criterion = criterion_of(&problem->shape),
        .multiway = params->split == SPLIT_MULTIWAY,
        .max_depth = params->max_depth == PARAM_UNSET ? SIZE_MAX : (size_t)params->max_depth,
        .ccp_alpha = params->ccp_alpha,
        .row_copies = weights.of_rows,
        .tree_copies = copies,
        .max_bins = SIZE_MAX,
    };
    TRY(check_task(&problem->shape, err));
    TRY(resolve_row_count(params->min_samples_leaf, "min_samples_leaf", 1, copies, unit,
                          &settings.min_samples_leaf, err));
    TRY(resolve_row_count(params->min_samples_split, "min_samples_split", 2, copies, unit,
                          &settings.min_samples_split, err));
    settings.min_samples_split = MAX(settings.min_samples_split, 2 * settings.min_samples_leaf);
    if (problem->shape.task == TASK_CLASSIFICATION)
        TRY(class_weights(problem, params->class_weight, arena, &settings.class_weights, err));
    *out = settings;
    return true;
}

/* Trains the machines in parallel, and gathers them into the arrays that svm.h lists. */
#include "interior.h"
#include "machine.h"
#include "matrix.h"
#include "svm.h"
#include "working_set.h"

#include "fitd/algo/centring.h"
#include "fitd/algo/class_weight.h"
#include "fitd/algo/expansion.h"
#include "fitd/algo/linear_model.h"
#include "fitd/base/budget.h"
#include "fitd/base/pool.h"

#include <float.h>

/* The caches of one fit together take at most MAX_CACHE_BYTES, and at most the memory budget
 * over CACHE_BUDGET_DIVISOR. */
enum { MAX_CACHE_BYTES = 256 << 20, CACHE_BUDGET_DIVISOR = 16 };

/* For smaller points, computing a kernel value is faster than reading it from memory. */
enum { MIN_CACHED_POINT_BYTES = 512 };

typedef struct {
    const Problem *problem;
    const SvmParams *params;
    KernelSpace space;
    ClassRows *groups; /* one for each class, or one for regression */
    Affine target_map;

    double *coefficients; /* [other class * rows + row], as in LIBSVM's sv_coef */
    double *intercepts, *sigmoids, *weights;
    atomic_size_t unconverged;
} SvmTraining;

static size_t machines_at_once(const ProblemShape *shape)
{
    size_t machines = svm_machines(shape), lanes = parallel_lanes();
    return CLAMP(lanes, 1, machines);
}

/* Returns the size of each machine's cache. */
static size_t cache_bytes(const Problem *problem)
{
    size_t rows = problem->x.rows;
    if (points_bytes(&problem->x) / rows < MIN_CACHED_POINT_BYTES)
        return 0;
    size_t allowed = MIN(MAX_CACHE_BYTES, budget_unreserved() / CACHE_BUDGET_DIVISOR);
    size_t whole = saturating_mul(rows, round_up_to_panels(rows) * sizeof(double));
    return MIN(allowed / machines_at_once(&problem->shape), whole);
}

static bool check_params(const Problem *problem, Error *err)
{
    g_auto(Arena) arena = {0};
    const SvmParams *params = problem->shape.params;
    const double *weights;
    if (problem->shape.task == TASK_CLASSIFICATION)
        return class_weights(problem, params->class_weight, &arena, &weights, err);
    if (!params->probability && !params->class_weight)
        return true;
    const char *name = params->probability ? "probability" : "class_weight";
    return fail(err, ERR_INVALID, name,
                "%s applies only to classification; leave it out, or set task=classification",
                name);
}

bool svm_plan(const Problem *problem, size_t *bytes, Error *err)
{
    const ProblemShape *shape = &problem->shape;
    const Features *x = &problem->x;
    size_t width = x->layout->width, machines = svm_machines(shape);
    TRY(check_params(problem, err));

    double coefficients = (double)svm_other_classes(shape) * (double)x->rows * sizeof(double);
    double per_machine = (double)machine_bytes(x->rows, width),
           model = 3.0 * sizeof(double) * machines;
    if (svm_is_linear(shape->params)) {
        model += (double)machines * (double)width * sizeof(double);
        if (x->rows > MAX_WHOLE_PROBLEM && interior_point_suits(x->rows, width))
            per_machine += (double)interior_point_bytes(x->rows, width);
    } else {
        per_machine += (double)cache_bytes(problem);
        model += coefficients + (double)expansion_bytes(x, x->rows);
    }
    double total = (double)(points_bytes(x) + 2 * x->rows * sizeof(uint32_t)) + coefficients +
                   (double)machines_at_once(shape) * per_machine + model;
    *bytes = (size_t)fmin(total, 0x1p62);
    return true;
}

/* A class of weight 0 is left with no rows. */
static bool split_classes(SvmTraining *training, Arena *arena, Error *err)
{
    const Problem *problem = training->problem;
    size_t classes = problem->shape.classes.count, *next;
    const double *weights;
    uint32_t *rows;
    TRY(class_weights(problem, training->params->class_weight, arena, &weights, err));
    TRY(ARENA_NEW(arena, rows, problem->x.rows, err) && ARENA_NEW(arena, next, classes, err));
    for (size_t row = 0; row < problem->x.rows; row++)
        next[problem->classes[row]]++;
    for (size_t c = 0, first = 0; c < classes; c++) {
        size_t count = next[c];
        double C = fmin(training->params->C * weights[c], DBL_MAX);
        training->groups[c] = (ClassRows){{rows + first, C > 0 ? count : 0}, C};
        next[c] = first;
        first += count;
    }
    for (size_t row = 0; row < problem->x.rows; row++)
        rows[next[problem->classes[row]]++] = (uint32_t)row;
    return true;
}

/* The target is always centred, which only moves the intercept. */
static bool map_target(SvmTraining *training, Arena *arena, Bundle *arrays, Error *err)
{
    const Problem *problem = training->problem;
    Moments moments = weighted_moments(problem->targets, problem->weights, problem->x.rows);
    TRY(require_centrable(moments, "the target", err));
    bool scaled = problem->x.layout->scaled && moments.deviation >= DBL_MIN;
    double unit = scaled ? moments.deviation : 1;
    training->target_map = (Affine){.shift = moments.mean, .factor = 1 / unit};
    training->groups[0].C = training->params->C;
    return subset_of_all(problem->x.rows, arena, &training->groups[0].rows, err) &&
           bundle_put_number(arrays, "target_centre", moments.mean, err) &&
           bundle_put_number(arrays, "target_unit", unit, err);
}

typedef struct {
    size_t first, second;
} ClassPair;

/* Returns the two classes that a machine separates. Regression has one machine and one group, which
 * is paired with itself. */
static ClassPair pair_at(const ProblemShape *shape, size_t machine)
{
    if (shape->task == TASK_REGRESSION)
        return (ClassPair){0, 0};
    size_t first = 0;
    for (size_t later = svm_other_classes(shape); machine >= later; first++, later--)
        machine -= later;
    return (ClassPair){first, first + 1 + machine};
}

static bool record_machine(SvmTraining *training, size_t machine, ClassPair pair, const Dual *dual,
                           const DualSolution *solution, Error *err)
{
    const Points *points = &training->space.points;
    for (size_t v = 0; v < dual->rows.count; v++) {
        size_t other = v < training->groups[pair.first].rows.count
                           ? other_class_index(pair.first, pair.second)
                           : other_class_index(pair.second, pair.first);
        training->coefficients[other * points->count + dual->rows.items[v]] =
            solution->coefficients[v];
    }
    training->intercepts[machine] = solution->intercept;
    training->unconverged += !solution->converged;
    if (!training->weights)
        return true;
    double *weights = training->weights + machine * points->width;
    if (solution->weights) {
        memcpy(weights, solution->weights, points->width * sizeof *weights);
        return true;
    }

    g_auto(Arena) arena = {0};
    CoefficientDeltas from_zero = {.amounts = solution->coefficients};
    TRY(subset_of_all(dual->rows.count, &arena, &from_zero.variables, err));
    weights_of_deltas(dual, from_zero, solution->ill_conditioned, weights);
    return true;
}

static bool train_machine(void *context, size_t machine, size_t lane G_GNUC_UNUSED, Error *err)
{
    g_auto(Arena) arena = {0};
    SvmTraining *training = context;
    const Problem *problem = training->problem;
    const SvmParams *params = training->params;
    const ClassRows *groups = training->groups;
    ClassPair pair = pair_at(&problem->shape, machine);
    Dual dual = {.space = &training->space,
                 .epsilon = params->epsilon,
                 .tolerance = params->tol,
                 .cache_bytes = cache_bytes(problem),
                 .seed = problem->seed,
                 .row_weights = problem->weights};
    TRY(problem->shape.task == TASK_REGRESSION
            ? dual_for_regression(&dual, groups[0], problem->targets, training->target_map, &arena,
                                  err)
            : dual_for_classes(&dual, groups[pair.first], groups[pair.second], &arena, err));

    double machines = (double)svm_machines(&problem->shape),
           solve_fraction = params->probability ? 0.2 : 1;
    Progress progress =
        progress_part(problem->progress, machine / machines, (machine + 1) / machines);
    DualSolution solution;
    TRY(dual_solve(&dual, progress_part(progress, 0, solve_fraction), &arena, &solution, err));
    if (params->probability) {
        Sigmoid sigmoid;
        TRY(platt_calibrate(&dual, &solution, progress_part(progress, solve_fraction, 1), &sigmoid,
                            err));
        training->sigmoids[2 * machine] = sigmoid.slope;
        training->sigmoids[2 * machine + 1] = sigmoid.offset;
    }
    TRY(record_machine(training, machine, pair, &dual, &solution, err));
    return progress_step(progress, 1, 1, err);
}

static bool is_support(const SvmTraining *training, size_t row)
{
    for (size_t other = 0; other < svm_other_classes(&training->problem->shape); other++)
        if (training->coefficients[other * training->space.points.count + row] != 0)
            return true;
    return false;
}

static bool store_support(const SvmTraining *training, Arena *arena, Bundle *arrays, Error *err)
{
    const ProblemShape *shape = &training->problem->shape;
    size_t n_groups = svm_groups(shape), rows = training->space.points.count, count = 0;
    uint32_t *support;
    uint64_t *starts;
    TRY(ARENA_NEW(arena, support, rows, err) && ARENA_NEW(arena, starts, n_groups + 1, err));
    for (size_t g = 0; g < n_groups; g++) {
        Subset members = training->groups[g].rows;
        for (size_t i = 0; i < members.count; i++)
            if (is_support(training, members.items[i]))
                support[count++] = members.items[i];
        starts[g + 1] = count;
    }
    TRY(bundle_put_size(arrays, "n_support", count, err));
    if (svm_is_linear(training->params))
        return sparse_means_store(&training->problem->x, training->problem->weights, arrays, err);

    double *coefficients;
    TRY(BUNDLE_ADD(arrays, "coefficients", coefficients, svm_other_classes(shape) * count, err));
    for (size_t other = 0; other < svm_other_classes(shape); other++)
        for (size_t v = 0; v < count; v++)
            *coefficients++ = training->coefficients[other * rows + support[v]];
    return BUNDLE_COPY(arrays, "group_starts", starts, n_groups + 1, err) &&
           expansion_store(&training->space, (Subset){support, count}, arrays, err);
}

static bool allocate_results(SvmTraining *training, Arena *arena, Bundle *arrays, Error *err)
{
    const ProblemShape *shape = &training->problem->shape;
    size_t machines = svm_machines(shape), rows = training->problem->x.rows;
    TRY(ARENA_NEW(arena, training->coefficients, saturating_mul(svm_other_classes(shape), rows),
                  err));
    TRY(BUNDLE_ADD(arrays, "intercepts", training->intercepts, machines, err));
    if (training->params->probability)
        TRY(BUNDLE_ADD(arrays, "sigmoids", training->sigmoids, 2 * machines, err));
    return !svm_is_linear(training->params) ||
           BUNDLE_ADD(arrays, "weights", training->weights,
                      saturating_mul(machines, shape->layout->width), err);
}

bool svm_fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    const ProblemShape *shape = &problem->shape;
    SvmTraining training = {.problem = problem, .params = shape->params};
    TRY(kernel_space_of(&problem->x, problem->weights, &training.params->function, &arena,
                        &training.space, err));
    TRY(ARENA_NEW(&arena, training.groups, svm_groups(shape), err));
    TRY(shape->task == TASK_REGRESSION ? map_target(&training, &arena, arrays, err)
                                       : split_classes(&training, &arena, err));
    TRY(allocate_results(&training, &arena, arrays, err));
    TRY(parallel_for(svm_machines(shape), train_machine, &training, err));

    if (training.unconverged > 0)
        warn(problem->warnings, "not_converged",
             "the SVM ran out of work or of precision short of the optimum, so it may be smoother "
             "than C asks, or predict poorly; %slower C or raise tol",
             shape->layout->scaled ? "" : "set scale=true, ");
    TRY(bundle_put_size(arrays, "converged", training.unconverged == 0, err));
    return store_support(&training, &arena, arrays, err);
}

/* Least squares, with an optional ridge penalty on the coefficients but not on the intercept.
 *
 * The stored model measures each number from its centre, so that a large offset cannot cancel:
 *
 *     prediction = level + sum over j of weights[j] (x[j] - centres[j]) factors[j]
 *
 * Levels and words have no centre or factor. A standard error that is undefined is stored as -1. */
#include "least_squares.h"

#include "fitd/algo/linear_model.h"
#include "fitd/algo/weights.h"

enum {
    MAX_DIRECT_WIDTH = 2048,
    MAX_DIRECT_UNDERDETERMINED_WIDTH = 512, /* most columns are then dependent */
};

typedef struct {
    double alpha;
    bool fit_intercept;
} LinearParams;

static const Param param_rows[] = {
    PARAM_REAL(LinearParams, alpha, .initial = "0",
               .help = "The ridge penalty on the squared coefficients. Raise it to steady a fit "
                       "with many or collinear features; 0 is ordinary least squares."),
    PARAM_BOOL(LinearParams, fit_intercept, .initial = "true",
               .help = "If false, the prediction is 0 where every feature is 0."),
};

typedef struct {
    LinearModel function;
    const double *standard_errors;
    double level, intercept, intercept_error;
} LinearRegression;

static bool suits_factorisation(const Features *x)
{
    size_t width = x->layout->width;
    return width <= (x->rows > width ? MAX_DIRECT_WIDTH : MAX_DIRECT_UNDERDETERMINED_WIDTH);
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const Features *x = &problem->x;
    TRY(require_centrable_numbers(x->layout, err));
    *bytes = (suits_factorisation(x) ? direct_bytes(x) : iterative_bytes(x)) +
             12 * sizeof(double) * x->layout->width;
    return true;
}

/* Returns the map from a column to working units. `min_spread` keeps a column that is tiny beside
 * the penalty from being magnified. */
static Affine working_map(Moments moments, bool centred, double min_spread)
{
    double spread = centred ? moments.deviation : hypot(moments.mean, moments.deviation);
    return (Affine){moments.mean, centred ? moments.mean : 0,
                    power_of_two_scale(fmax(spread, min_spread))};
}

static bool make_least_squares(const Problem *problem, Arena *arena, LeastSquares *out, Error *err)
{
    const LinearParams *params = problem->shape.params;
    const Layout *layout = problem->x.layout;
    Moments target = weighted_moments(problem->targets, problem->weights, problem->x.rows);
    Affine *maps;
    double *coefficient_scales, sqrt_alpha = sqrt(params->alpha), total = problem_weight(problem);
    TRY(require_centrable(target, "the target", err));
    TRY(ARENA_NEW(arena, maps, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, coefficient_scales, layout->width + 1, err));

    for (size_t j = 0; j < layout->n_numbers; j++) {
        double scale = layout->scales[j].factor;
        if (scale == 0)
            continue;
        maps[j] = working_map(layout->moments[j], params->fit_intercept,
                              sqrt_alpha / sqrt(total) / scale);
        coefficient_scales[j] = maps[j].factor / scale;
    }
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        coefficient_scales[j] = 1;

    *out = (LeastSquares){
        .design = {problem->x, problem->targets, working_map(target, params->fit_intercept, 0),
                   problem->weights},
        .total_weight = total,
        .size = problem_size(problem),
        .unknowns = layout->width + 1,
        .fit_intercept = params->fit_intercept,
        .sqrt_alpha = sqrt_alpha,
        .coefficient_scales = coefficient_scales,
        .progress = problem->progress,
        .warnings = problem->warnings,
    };
    out->design.x.scales = maps;
    return true;
}

/* Returns the prediction at the origin, in the target's units. Its terms may nearly cancel, so they
 * are summed in double-double. */
static double intercept_of(const LeastSquares *least_squares, const Wide *weights)
{
    Affine target = least_squares->design.target_map;
    Wide sum = {target.shift * target.factor, 0};
    for (size_t j = 0; j < least_squares->unknowns; j++)
        if (weights[j].high != 0)
            sum = wide_add(sum, wide_times(weights[j], intercept_per_weight(least_squares, j)));
    return sum.high / target.factor;
}

static double encode_standard_error(double error)
{
    return isfinite(error) ? error : -1;
}

static bool store(const LeastSquares *least_squares, LeastSquaresSolution solution, Bundle *arrays,
                  Error *err)
{
    g_auto(Arena) arena = {0};
    Features x = least_squares->design.x;
    size_t width = x.layout->width;
    Affine target = least_squares->design.target_map, *scales;
    double *weights, *standard_errors;
    TRY(ARENA_NEW(&arena, scales, x.layout->n_numbers, err));
    TRY(ARENA_NEW(&arena, weights, width, err));
    TRY(BUNDLE_ADD(arrays, "weight_errors", standard_errors, width, err));
    for (size_t j = 0; j < width; j++) {
        weights[j] = solution.weights[j].high / target.factor;
        standard_errors[j] = encode_standard_error(solution.standard_errors[j] / target.factor);
    }
    /* A number that plays no part keeps a factor of 0, so that no value of it can overflow. */
    for (size_t j = 0; j < x.layout->n_numbers; j++) {
        scales[j] = x.scales[j];
        if (weights[j] == 0 && standard_errors[j] < 0)
            scales[j].factor = 0;
    }
    x.scales = scales;
    TRY(linear_model_store(&x, least_squares->design.row_weights, weights, 1, arrays, err));
    TRY(bundle_put_number(arrays, "level",
                          target.shift + solution.weights[width].high / target.factor, err));
    TRY(bundle_put_number(arrays, "intercept", intercept_of(least_squares, solution.weights), err));
    TRY(bundle_put_number(arrays, "intercept_error",
                          encode_standard_error(solution.standard_errors[width] / target.factor),
                          err));
    return bundle_all_finite(arrays) ||
           fail(err, ERR_INVALID, "target",
                "the coefficients are too large to represent; rescale the target");
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    LeastSquares least_squares;
    LeastSquaresSolution solution;
    TRY(make_least_squares(problem, &arena, &least_squares, err));
    TRY(ARENA_NEW(&arena, solution.weights, design_order(&least_squares.design), err));
    TRY(ARENA_NEW(&arena, solution.standard_errors, least_squares.unknowns, err));
    for (size_t j = 0; j < least_squares.unknowns; j++)
        solution.standard_errors[j] = NAN;

    TRY(suits_factorisation(&problem->x) ? solve_directly(&least_squares, solution, err)
                                         : solve_iteratively(&least_squares, solution, err));
    return store(&least_squares, solution, arrays, err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    const Bundle *arrays = estimator->arrays;
    LinearRegression *linear;
    TRY(ARENA_NEW(&estimator->arena, linear, 1, err));
    TRY(linear_model_load(estimator, 1, &linear->function, err));
    TRY(BUNDLE_GET(arrays, "weight_errors", linear->standard_errors, layout->width, err));
    TRY(bundle_number(arrays, "level", &linear->level, err));
    TRY(bundle_number(arrays, "intercept", &linear->intercept, err));
    TRY(bundle_number(arrays, "intercept_error", &linear->intercept_error, err));
    linear->function.intercepts = &linear->level;

    estimator->state = linear;
    estimator->value_kind = VALUES_TARGET;
    estimator->outputs = 1;
    estimator->row_cost = layout_row_entries(layout);
    return true;
}

static double coefficient(const Estimator *estimator, size_t output, size_t feature)
{
    const LinearRegression *linear = estimator->state;
    return linear_model_coefficient(&linear->function, output, feature);
}

static double decode_standard_error(double stored)
{
    return stored < 0 ? NAN : stored;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const LinearRegression *linear = estimator->state;
    Names names = estimator->shape.layout->names;
    write_number(out, "intercept", linear->intercept);
    linear_model_write(&linear->function, 0, 1, out, "coefficients");

    write_number(out, "intercept_standard_error", decode_standard_error(linear->intercept_error));
    write_object(out, "standard_errors");
    for (size_t j = 0; j < names.count; j++)
        write_number(out, names.items[j],
                     decode_standard_error(linear->standard_errors[j]) *
                         linear_model_factor(&linear->function, j));
    write_end(out);
    return true;
}

static bool predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    const LinearRegression *linear = estimator->state;
    return linear_model_apply(&linear->function, x, rows, out.values, err);
}

static OnnxOutputs onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const LinearRegression *linear = estimator->state;
    return (OnnxOutputs){.values = linear_model_onnx(&linear->function, g, x)};
}

static bool explain(Explainer *explainer, Arena *arena, Error *err)
{
    const LinearRegression *linear = explainer->estimator->state;
    explainer->quantity = QUANTITY_TARGET;
    return linear_model_explainer(linear->function, arena, explainer, err);
}

const Algorithm linear_regression_algorithm = {
    .name = "linear_regression",
    .help = "Predicts a number as a weighted sum of the features, by least squares or ridge.",
    .tasks = {[TASK_REGRESSION] = true},
    .input = INPUT_MATRIX,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(LinearParams, param_rows),
    .keeps_words_sparse = always_sparse,
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = predict,
    .onnx = onnx,
    .explain = explain,
    .coefficient = coefficient,
};

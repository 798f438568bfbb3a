#include "setup.h"

#include "model.h"

#include "fitd/algo/class_weight.h"
#include "fitd/algo/weights.h"

static const double IMPOSSIBLE_SCORE = -1000; /* its exponential is 0 */
static const double MAX_PENALTY = 1e300;

/* Sets the present classes, their labels and row weights, and the null model. It also sums the
 * weights of all the rows. */
static bool set_class_weights(const Problem *problem, Arena *arena, LogisticSetup *setup,
                              double *weight_sum, Error *err)
{
    const LogisticParams *params = problem->shape.params;
    size_t classes = problem->shape.classes.count;
    const double *weights;
    double *rows, *labels, *row_weights;
    TRY(class_weights(problem, params->class_weight, arena, &weights, err));
    TRY(ARENA_NEW(arena, rows, classes, err));
    TRY(ARENA_NEW(arena, labels, classes, err));
    TRY(ARENA_NEW(arena, row_weights, classes, err));
    TRY(ARENA_NEW(arena, setup->present, classes, err));
    for (size_t row = 0; row < problem->x.rows; row++)
        rows[problem->classes[row]] += row_weight(problem, row);

    double total = 0;
    for (size_t k = 0; k < classes; k++)
        total += rows[k] * weights[k];
    for (uint32_t k = 0; k < classes; k++) {
        row_weights[k] = weights[k] / total;
        if (rows[k] * row_weights[k] > 0 || params->max_iter == 0) {
            labels[k] = (double)setup->n_present;
            setup->present[setup->n_present++] = k;
        }
    }

    LogisticLoss *loss = &setup->loss;
    loss->labels = labels;
    loss->class_weights = row_weights;
    loss->sample_weights = problem->weights;
    loss->outputs = outputs_for(setup->n_present);
    TRY(ARENA_NEW(arena, setup->null_model, loss_n_params(loss), err));
    double *intercepts = setup->null_model + loss_n_weights(loss);
    for (size_t i = 0; i < setup->n_present && loss->has_intercept; i++) {
        double log_prior = log(rows[setup->present[i]] * row_weights[setup->present[i]]);
        if (loss->outputs > 1)
            intercepts[i] = log_prior;
        else
            intercepts[0] += i == 0 ? -log_prior : log_prior;
    }
    *weight_sum = total;
    return true;
}

typedef struct {
    double centre, spread;
} LocationScale;

/* Returns a column's centre and spread, which are usually its mean and standard deviation. An
 * extreme value, such as 999999999 for "unknown", drags those so far that the other rows would look
 * alike. Then the median and interquartile range of a sample are used instead. */
static LocationScale robust_location_scale(const Features *x, size_t column)
{
    enum { SAMPLE = 17 };
    const double min_iqr_ratio = 1e-3,
                 negligible_iqr_ratio = 1e-30; /* as fractions of the deviation */
    Moments moments = x->layout->moments[column];
    double sorted[SAMPLE];
    size_t count = 0, sample_size = MIN(SAMPLE, x->rows);
    for (size_t i = 0; i < sample_size; i++) {
        double value = x->numbers[column][i * x->rows / sample_size];
        if (isnan(value))
            continue;
        size_t at = count++;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    double iqr = count > 0 ? sorted[count - 1 - count / 4] - sorted[count / 4] : 0;
    if (count == 0 || iqr >= min_iqr_ratio * moments.deviation)
        return (LocationScale){moments.mean, moments.deviation};
    return (LocationScale){sorted[count / 2], iqr > negligible_iqr_ratio * moments.deviation
                                                  ? iqr
                                                  : moments.deviation};
}

/* Centres a number and rescales it so that its spread and its penalty together have a curvature
 * of about 1. The penalty is transformed to match, so the minimum is the same model. */
static void precondition_column(LocationScale stats, bool centred, Affine *map, double *penalty)
{
    double spread = centred ? stats.spread : hypot(stats.centre, stats.spread);
    double root = sqrt(*penalty), stretch = 1 / hypot(spread * map->factor, root);
    if (centred)
        map->shift = stats.centre;
    if (spread > 0 && isnormal(stretch) && isfinite(map->factor * stretch)) {
        map->factor *= stretch;
        *penalty = pow(root * stretch, 2);
    } else {
        map->factor = 0;
    }
}

static bool choose_coordinates(const Problem *problem, double weight_sum, Arena *arena,
                               LogisticLoss *loss, Error *err)
{
    const LogisticParams *params = problem->shape.params;
    const Layout *layout = problem->shape.layout;
    Affine *scales;
    double *penalties;
    TRY(ARENA_NEW(arena, scales, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, penalties, layout->width, err));
    double penalty = isnan(params->C) ? 0 : fmin(1 / (params->C * weight_sum), MAX_PENALTY);
    for (size_t j = 0; j < layout->width; j++)
        penalties[j] = penalty;

    for (size_t j = 0; j < layout->n_numbers; j++) {
        scales[j] = layout->scales[j];
        if (!params->fit_intercept) /* centring would bring an intercept back */
            scales[j].shift = 0;
        if (params->max_iter == 0) /* so that `init` is kept to the bit */
            scales[j] = (Affine){.fill = scales[j].fill, .factor = 1};
        else if (params->solver == SOLVER_AUTO)
            precondition_column(robust_location_scale(&problem->x, j), params->fit_intercept,
                                &scales[j], &penalties[j]);
    }
    loss->x.scales = scales;
    loss->penalties = penalties;
    return true;
}

/* Reads `init` as a theta that covers every class, in the columns' own units. */
static bool read_init(const ProblemShape *shape, Arena *arena, double **out, Error *err)
{
    static const char *const keys[] = {"intercept", "coefficients"};
    const LogisticParams *params = shape->params;
    const Layout *layout = shape->layout;
    size_t outputs = outputs_for(shape->classes.count);
    const ParamTree *parts[G_N_ELEMENTS(keys)], **by_class;
    double *theta;
    TRY(ARENA_NEW(arena, theta, saturating_mul(outputs, layout->width + 1), err));
    TRY(ARENA_NEW(arena, by_class, outputs, err));
    TRY(tree_children(params->init, (Names){.items = keys, .count = G_N_ELEMENTS(keys)}, "init",
                      parts, err));

    double *intercepts = theta + outputs * layout->width;
    Names scored = outputs > 1 ? shape->classes : (Names){.items = keys, .count = 1};
    TRY(tree_numbers(parts[0], scored, "init.intercept", intercepts, err));
    if (!params->fit_intercept && largest_magnitude(intercepts, outputs) > 0)
        return fail(err, ERR_INVALID, "init.intercept",
                    "init has an intercept but fit_intercept is false; leave one of them out");

    if (outputs == 1)
        by_class[0] = parts[1];
    else if (parts[1])
        TRY(tree_children(parts[1], shape->classes, "init.coefficients", by_class, err));
    for (size_t k = 0; k < outputs; k++)
        TRY(tree_numbers(by_class[k], layout->names, "init.coefficients", theta + k * layout->width,
                         err));
    *out = theta;
    return true;
}

/* The offsets in theta of one output's weights and of its intercept. */
typedef struct {
    size_t weights, intercept;
} OutputOffsets;

static OutputOffsets output_at(size_t width, size_t outputs, size_t output)
{
    return (OutputOffsets){output * width, outputs * width + output};
}

static void add_output(size_t width, double multiple, const double *source, OutputOffsets from,
                       double *target, OutputOffsets to)
{
    dense_kernels()->axpy(multiple, source + from.weights, target + to.weights, width);
    target[to.intercept] += multiple * source[from.intercept];
}

/* Reads `init`, and converts it to the solver's classes and column scales. */
static bool convert_init(const ProblemShape *shape, Arena *arena, LogisticSetup *setup, Error *err)
{
    const LogisticLoss *loss = &setup->loss;
    size_t width = shape->layout->width, outputs = outputs_for(shape->classes.count);
    double *given, *theta;
    TRY(ARENA_NEW(arena, theta, loss_n_params(loss), err));
    TRY(read_init(shape, arena, &given, err));
    if (outputs == loss->outputs) {
        memcpy(theta, given, loss_n_params(loss) * sizeof *theta);
    } else {
        /* With two classes present, the one output is the second's score less the first's. */
        for (size_t i = 0; i < setup->n_present; i++)
            add_output(width, loss->outputs == 1 && i == 0 ? -1 : 1, given,
                       output_at(width, outputs, setup->present[i]), theta,
                       output_at(width, loss->outputs, MIN(i, loss->outputs - 1)));
    }

    for (size_t k = 0; k < loss->outputs; k++) {
        double *weights = theta + k * width;
        for (size_t j = 0; j < shape->layout->n_numbers; j++) {
            Affine map = loss->x.scales[j];
            theta[loss_n_weights(loss) + k] += weights[j] * map.shift;
            weights[j] = map.factor == 0 ? 0 : weights[j] / map.factor;
        }
        for (size_t j = 0; j < width; j++)
            setup->init[j * loss->outputs + k] = weights[j];
        setup->init[loss_n_weights(loss) + k] = theta[loss_n_weights(loss) + k];
    }
    if (!isfinite(largest_magnitude(theta, loss_n_params(loss))))
        return fail(err, ERR_INVALID, "init",
                    "init times the columns' values is too large for a double; start nearer 0");
    return true;
}

bool setup_new(const Problem *problem, Arena *arena, LogisticSetup *out, Error *err)
{
    const LogisticParams *params = problem->shape.params;
    LogisticSetup setup = {.loss = {.x = problem->x,
                                    .classes = problem->classes,
                                    .has_intercept = params->fit_intercept,
                                    .sample_every = 1,
                                    .progress = problem->progress}};
    double weight_sum;
    TRY(set_class_weights(problem, arena, &setup, &weight_sum, err));
    TRY(choose_coordinates(problem, weight_sum, arena, &setup.loss, err));
    TRY(ARENA_NEW(arena, setup.init, loss_n_params(&setup.loss), err));
    if (params->init)
        TRY(convert_init(&problem->shape, arena, &setup, err));
    *out = setup;
    return true;
}

bool setup_expand_to_all_classes(const LogisticSetup *setup, size_t classes, const double *solution,
                                 Arena *arena, const double **out, Error *err)
{
    double *theta;
    TRY(ARENA_NEW(arena, theta, loss_n_params(&setup->loss), err));
    loss_by_output(&setup->loss, solution, theta);
    if (setup->n_present == classes) {
        *out = theta;
        return true;
    }
    size_t width = setup->loss.x.layout->width, outputs = outputs_for(classes);
    size_t fitted = setup->loss.outputs;
    double *expanded;
    TRY(ARENA_NEW(arena, expanded, saturating_mul(outputs, width + 1), err));
    double *intercepts = expanded + outputs * width;
    if (outputs == 1) {
        intercepts[0] = setup->present[0] == 0 ? IMPOSSIBLE_SCORE : -IMPOSSIBLE_SCORE;
    } else {
        for (size_t k = 0; k < classes; k++)
            intercepts[k] = IMPOSSIBLE_SCORE;
        for (size_t i = 0; i < setup->n_present; i++) {
            /* Two classes split their log odds between them. */
            double multiple = fitted > 1 ? 1 : (double)i - (double)(setup->n_present - 1) / 2;
            intercepts[setup->present[i]] = 0;
            add_output(width, multiple, theta, output_at(width, fitted, MIN(i, fitted - 1)),
                       expanded, output_at(width, outputs, setup->present[i]));
        }
    }
    *out = expanded;
    return true;
}

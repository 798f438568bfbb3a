/* Dual coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008). It keeps the weights
 * w = X'b, so a step costs one row. One variable cannot move alone under sum b = 0, so that
 * constraint is enforced by the method of multipliers (Hestenes, 1969). The objective of dual.h
 * gains the terms
 *
 *     multiplier (sum b) + rho (sum b)^2 / 2,
 *
 * and each sweep ends with multiplier += rho (sum b). The multiplier tends to the unpenalised
 * intercept.
 *
 * Variables that end at a bound can take hundreds of sweeps to reach it. So the first sweeps, the
 * warm-up, scale the kernel down. That is the same as a smaller C, and lets them arrive in one
 * step. */
#include "descent.h"

#include "fitd/math/rng.h"

/* The warm-up scales the kernel by 2^-WARM_UP_HALVINGS, and multiplies that scale by 4 after every
 * WARM_UP_SWEEPS sweeps. */
enum { WARM_UP_HALVINGS = 8, WARM_UP_SWEEPS = 3 };

/* After the warm-up, the descent stops once no KKT violation exceeds TARGET_VIOLATION, or after the
 * work of MAX_SWEEPS sweeps over all the variables. */
static const double TARGET_VIOLATION = 0.02;
enum { MAX_SWEEPS = 20 };

/* RHO_FRACTION gives rho from the points' mean squared norm, and SHRINK_FRACTION gives the
 * threshold for shrinking from the last sweep's largest violation. */
static const double RHO_FRACTION = 0.02, SHRINK_FRACTION = 0.2;

enum { CHECK_EVERY = 1024, LOOKAHEAD = 8, CACHE_LINE_DOUBLES = 8, SWEEP_WORK = 64 };

typedef struct {
    const Dual *dual;
    double *coefficients, *weights;
    double sum, multiplier, rho;
    double kernel_scale; /* multiplies the kernel and rho */
    Rng rng;
    uint32_t *order; /* the first `active` are still visited */
    size_t active;
} CoordinateDescent;

/* Optimises one variable, and returns its KKT violation before the step. A negative violation is
 * the margin by which the variable was held in place. */
static double update_variable(CoordinateDescent *descent, size_t variable)
{
    const Dual *dual = descent->dual;
    const Points *points = &dual->space->points;
    size_t point = dual->rows.items[variable];
    double value = descent->coefficients[variable];
    double fitted = point_dot(points, point, descent->weights) + descent->rho * descent->sum;
    double residual =
        dual->targets[variable] - descent->kernel_scale * fitted - descent->multiplier;
    double gain = residual + rise_offset(dual, variable, value);
    double cost = residual + fall_offset(dual, variable, value);
    double violation = MAX(gain, -cost);
    if (violation > 0) {
        double curvature = descent->kernel_scale * (points->norms[point] + descent->rho);
        double moved = gain > 0 ? MIN(value + gain / curvature, rise_limit(dual, variable, value))
                                : MAX(value + cost / curvature, fall_limit(dual, variable, value));
        point_add(points, point, moved - value, descent->weights);
        descent->sum += moved - value;
        descent->coefficients[variable] = moved;
    }
    return violation;
}

static void prefetch(const CoordinateDescent *descent, size_t variable)
{
    const Points *points = &descent->dual->space->points;
    const double *numbers = points->numbers + descent->dual->rows.items[variable] * points->dense;
    for (size_t j = 0; j < MIN(points->dense, 16 * CACHE_LINE_DOUBLES); j += CACHE_LINE_DOUBLES)
        __builtin_prefetch(numbers + j);
}

/* Updates the active variables in a random order. Those that are held in place by a margin above
 * `shrink_threshold` become inactive. */
static bool sweep(CoordinateDescent *descent, double shrink_threshold, Progress progress,
                  double *max_violation, Error *err)
{
    rng_shuffle(&descent->rng, descent->order, descent->active);
    size_t kept = 0;
    *max_violation = 0;
    for (size_t i = 0; i < descent->active; i++) {
        if (i % CHECK_EVERY == 0)
            TRY(progress_check(progress, err));
        if (i + LOOKAHEAD < descent->active)
            prefetch(descent, descent->order[i + LOOKAHEAD]);
        uint32_t variable = descent->order[i];
        double violation = update_variable(descent, variable);
        *max_violation = MAX(violation, *max_violation);
        if (violation >= -shrink_threshold) {
            descent->order[i] = descent->order[kept];
            descent->order[kept++] = variable;
        }
    }
    descent->active = kept;
    descent->multiplier += descent->kernel_scale * descent->rho * descent->sum;
    return true;
}

static bool warm_up(CoordinateDescent *descent, Progress progress, Error *err)
{
    double max_violation;
    for (int halvings = WARM_UP_HALVINGS; halvings > 0; halvings -= 2) {
        descent->kernel_scale = ldexp(1, -halvings);
        for (int i = 0; i < WARM_UP_SWEEPS; i++)
            TRY(sweep(descent, INFINITY, progress, &max_violation, err));
    }
    return true;
}

static bool sweep_until_close(CoordinateDescent *descent, Progress progress, Error *err)
{
    size_t count = descent->dual->rows.count;
    double max_violation = INFINITY;
    descent->kernel_scale = 1;
    for (size_t work = 0; work < MAX_SWEEPS * count;) {
        bool all_active = descent->active == count;
        work += descent->active + SWEEP_WORK;
        TRY(sweep(descent, SHRINK_FRACTION * max_violation, progress, &max_violation, err));
        if (max_violation > TARGET_VIOLATION)
            continue;
        if (all_active)
            break;
        descent->active = count;
        max_violation = INFINITY;
    }
    return true;
}

/* Makes the sum 0 by drawing coefficients towards 0, first those that are not at a bound. */
static void make_sum_zero(const Dual *dual, double *coefficients)
{
    double excess = 0;
    for (size_t v = 0; v < dual->rows.count; v++)
        excess += coefficients[v];
    for (int bounded_too = 0; bounded_too < 2; bounded_too++) {
        for (size_t v = 0; v < dual->rows.count; v++) {
            double value = coefficients[v];
            if (!bounded_too && (value == dual->lower[v] || value == dual->upper[v]))
                continue;
            double removed = CLAMP(excess, MIN(value, 0), MAX(value, 0));
            coefficients[v] -= removed;
            excess -= removed;
        }
    }
}

bool coordinate_descent(const Dual *dual, Progress progress, double *coefficients, Error *err)
{
    g_auto(Arena) arena = {0};
    const Points *points = &dual->space->points;
    size_t count = dual->rows.count;
    CoordinateDescent descent = {.dual = dual,
                                 .coefficients = coefficients,
                                 .rng = rng_stream(dual->seed, 0),
                                 .active = count};
    TRY(ARENA_NEW(&arena, descent.weights, points->width, err));
    TRY(ARENA_NEW(&arena, descent.order, count, err));
    double mean_norm = 0;
    for (size_t v = 0; v < count; v++) {
        descent.order[v] = (uint32_t)v;
        mean_norm += points->norms[dual->rows.items[v]] / (double)count;
    }
    descent.rho = mean_norm > 0 ? RHO_FRACTION * mean_norm : 1;

    TRY(warm_up(&descent, progress, err) && sweep_until_close(&descent, progress, err));
    make_sum_zero(dual, coefficients);
    return true;
}

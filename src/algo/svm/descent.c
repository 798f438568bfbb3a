/* Dual coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008). It keeps the weights
 * w = X'b, so a step costs one row. One variable cannot move alone under sum b = 0, so that is
 * enforced by the method of multipliers (Hestenes, 1969): the objective gains
 *
 *     multiplier (sum b) + stiffness (sum b)^2 / 2,
 *
 * and after each sweep the multiplier, which tends to the unpenalised intercept, takes up the pull
 * of the second term.
 *
 * Where many variables end at a bound, they creep there over hundreds of sweeps. So the first
 * sweeps weaken the kernel, which is the same as a smaller C and lets them arrive in a step. */
#include "descent.h"

#include "fitd/math/rng.h"

/* Of the kernel's strength, from 2^-WEAKEST up by factors of 4. */
enum { WEAKEST = 8, SWEEPS_WHILE_WEAK = 3 };

/* At full strength it stops at this violation, or after the work of so many whole sweeps. */
static const double close_enough = 0.02;
enum { MAX_SWEEPS = 20 };

/* Shares of a point's mean norm, and of the last sweep's worst violation. */
static const double stiffness_share = 0.02, retiring_share = 0.2;

enum { CHECK_EVERY = 1024, LOOKAHEAD = 8, LINE_DOUBLES = 8, SWEEP_WORK = 64 };

typedef struct {
    const Dual *dual;
    double *coefficients, *weights;
    double sum, multiplier, stiffness;
    double strength; /* multiplies the kernel and the stiffness */
    Rng rng;
    uint32_t *order; /* the first `active` are still visited */
    size_t active;
} Descent;

/* Optimises one variable. Returns how steeply the objective fell as it began to move: negative if
 * it was held in place with that much to spare. */
static double visit(Descent *descent, size_t variable)
{
    const Dual *dual = descent->dual;
    const Points *points = &dual->space->points;
    size_t point = dual->rows.items[variable];
    double value = descent->coefficients[variable];
    double fitted = point_dot(points, point, descent->weights) + descent->stiffness * descent->sum;
    double residual = dual->targets[variable] - descent->strength * fitted - descent->multiplier;
    double gain = residual + rise_offset(dual, variable, value);
    double cost = residual + fall_offset(dual, variable, value);
    double violation = MAX(gain, -cost);
    if (violation > 0) {
        double curvature = descent->strength * (points->norms[point] + descent->stiffness);
        double moved = gain > 0 ? MIN(value + gain / curvature, rise_limit(dual, variable, value))
                                : MAX(value + cost / curvature, fall_limit(dual, variable, value));
        point_add(points, point, moved - value, descent->weights);
        descent->sum += moved - value;
        descent->coefficients[variable] = moved;
    }
    return violation;
}

static void prefetch(const Descent *descent, size_t variable)
{
    const Points *points = &descent->dual->space->points;
    const double *numbers = points->numbers + descent->dual->rows.items[variable] * points->dense;
    for (size_t j = 0; j < MIN(points->dense, 16 * LINE_DOUBLES); j += LINE_DOUBLES)
        __builtin_prefetch(numbers + j);
}

/* Visits the active variables in a random order, and retires those held with more to `spare`. */
static bool sweep(Descent *descent, double spare, Progress progress, double *worst, Error *err)
{
    rng_shuffle(&descent->rng, descent->order, descent->active);
    size_t kept = 0;
    *worst = 0;
    for (size_t i = 0; i < descent->active; i++) {
        if (i % CHECK_EVERY == 0)
            TRY(progress_check(progress, err));
        if (i + LOOKAHEAD < descent->active)
            prefetch(descent, descent->order[i + LOOKAHEAD]);
        uint32_t variable = descent->order[i];
        double violation = visit(descent, variable);
        *worst = MAX(violation, *worst);
        if (violation >= -spare) {
            descent->order[i] = descent->order[kept];
            descent->order[kept++] = variable;
        }
    }
    descent->active = kept;
    descent->multiplier += descent->strength * descent->stiffness * descent->sum;
    return true;
}

static bool sweep_while_weak(Descent *descent, Progress progress, Error *err)
{
    double worst;
    for (int halvings = WEAKEST; halvings > 0; halvings -= 2) {
        descent->strength = ldexp(1, -halvings);
        for (int i = 0; i < SWEEPS_WHILE_WEAK; i++)
            TRY(sweep(descent, INFINITY, progress, &worst, err));
    }
    return true;
}

static bool sweep_until_close(Descent *descent, Progress progress, Error *err)
{
    size_t count = descent->dual->rows.count;
    double worst = INFINITY;
    descent->strength = 1;
    for (size_t work = 0; work < MAX_SWEEPS * count;) {
        bool whole = descent->active == count;
        work += descent->active + SWEEP_WORK;
        TRY(sweep(descent, retiring_share * worst, progress, &worst, err));
        if (worst > close_enough)
            continue;
        if (whole)
            break;
        descent->active = count;
        worst = INFINITY;
    }
    return true;
}

/* Makes the sum 0 by drawing coefficients towards 0, first those that are not at a bound. */
static void balance(const Dual *dual, double *coefficients)
{
    double excess = 0;
    for (size_t v = 0; v < dual->rows.count; v++)
        excess += coefficients[v];
    for (int bounded_too = 0; bounded_too < 2; bounded_too++) {
        for (size_t v = 0; v < dual->rows.count; v++) {
            double value = coefficients[v];
            if (!bounded_too && (value == dual->lower[v] || value == dual->upper[v]))
                continue;
            double taken = CLAMP(excess, MIN(value, 0), MAX(value, 0));
            coefficients[v] -= taken;
            excess -= taken;
        }
    }
}

bool descend(const Dual *dual, Progress progress, double *coefficients, Error *err)
{
    g_auto(Arena) arena = {0};
    const Points *points = &dual->space->points;
    size_t count = dual->rows.count;
    Descent descent = {.dual = dual,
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
    descent.stiffness = mean_norm > 0 ? stiffness_share * mean_norm : 1;

    TRY(sweep_while_weak(&descent, progress, err) && sweep_until_close(&descent, progress, err));
    balance(dual, coefficients);
    return true;
}

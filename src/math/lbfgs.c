#include "fitd/math/lbfgs.h"

#include "fitd/math/dense.h"

#include <math.h>
#include <string.h>

enum { MAX_TRIALS = 60 };
/* The constants of the Wolfe conditions: sufficient decrease, and curvature. */
static const double WOLFE_C1 = 1e-4, WOLFE_C2 = 0.9;
static const double VALUE_NOISE = 1e-12; /* relative */

/* The objective at a distance along the direction. */
typedef struct {
    double length, value, slope;
} LineSearchPoint;

static double dot(const Lbfgs *search, const double *a, const double *b)
{
    return dense_kernels()->dot(a, b, search->objective.size);
}

static void add_multiple(const Lbfgs *search, double factor, const double *from, double *to)
{
    dense_kernels()->axpy(factor, from, to, search->objective.size);
}

static void copy(const Lbfgs *search, const double *from, double *to)
{
    memcpy(to, from, search->objective.size * sizeof *to);
}

static void precondition(const Lbfgs *search, double *vector)
{
    if (search->objective.precondition)
        search->objective.precondition(search->objective.context, vector);
}

static bool evaluate_trial(Lbfgs *search, double *value, Error *err)
{
    return search->objective.evaluate(search->objective.context, search->trial_point, value,
                                      search->trial_gradient, err);
}

static void accept_trial(Lbfgs *search, double value)
{
    copy(search, search->trial_point, search->point);
    copy(search, search->trial_gradient, search->gradient);
    search->value = value;
}

bool lbfgs_start(Objective objective, const double *start, size_t memory, Arena *arena, Lbfgs *out,
                 Error *err)
{
    Lbfgs search = {.objective = objective, .memory = memory};
    TRY(ARENA_NEW(arena, search.point, objective.size, err));
    TRY(ARENA_NEW(arena, search.gradient, objective.size, err));
    TRY(ARENA_NEW(arena, search.direction, objective.size, err));
    TRY(ARENA_NEW(arena, search.trial_point, objective.size, err));
    TRY(ARENA_NEW(arena, search.trial_gradient, objective.size, err));
    TRY(ARENA_NEW(arena, search.steps, saturating_mul(memory, objective.size), err));
    TRY(ARENA_NEW(arena, search.changes, saturating_mul(memory, objective.size), err));
    copy(&search, start, search.point);
    TRY(objective.evaluate(objective.context, start, &search.value, search.gradient, err));
    *out = search;
    return true;
}

bool lbfgs_try_point(Lbfgs *search, const double *point, Error *err)
{
    double value;
    copy(search, point, search->trial_point);
    TRY(evaluate_trial(search, &value, err));
    if (isfinite(value) && !(search->value <= value)) {
        accept_trial(search, value);
        lbfgs_clear_history(search);
    }
    return true;
}

void lbfgs_clear_history(Lbfgs *search)
{
    search->history_length = 0;
}

/* Scales the preconditioner M by s'y / y'My, to match the curvature along the latest step. */
static double preconditioner_scale(Lbfgs *search)
{
    if (search->history_length == 0)
        return 1;
    const double *change = search->changes + search->newest * search->objective.size;
    copy(search, change, search->trial_gradient);
    precondition(search, search->trial_gradient);
    return search->curvatures[search->newest] / dot(search, change, search->trial_gradient);
}

static size_t slot_of_age(const Lbfgs *search, size_t age)
{
    return (search->newest + search->memory - age) % search->memory;
}

/* The two-loop recursion. */
double lbfgs_find_direction(Lbfgs *search)
{
    size_t size = search->objective.size;
    double *direction = search->direction, alphas[LBFGS_MAX_MEMORY];
    for (size_t i = 0; i < size; i++)
        direction[i] = -search->gradient[i];

    size_t history_length = search->history_length;
    for (size_t age = 0; age < history_length; age++) {
        size_t slot = slot_of_age(search, age);
        alphas[age] =
            dot(search, search->steps + slot * size, direction) / search->curvatures[slot];
        add_multiple(search, -alphas[age], search->changes + slot * size, direction);
    }
    precondition(search, direction);
    Affine rescale = {.fill = NAN, .factor = preconditioner_scale(search)};
    dense_kernels()->affine(direction, size, rescale, direction);
    for (size_t age = history_length; age-- > 0;) {
        size_t slot = slot_of_age(search, age);
        double beta =
            dot(search, search->changes + slot * size, direction) / search->curvatures[slot];
        add_multiple(search, alphas[age] - beta, search->steps + slot * size, direction);
    }
    return -dot(search, search->gradient, direction);
}

/* Armijo's condition. Near a minimum the decrease is lost in rounding error, so there it is
 * estimated from the slopes, as for a parabola (Hager and Zhang, SIAM J. Optimization 16, 2005,
 * section 4). */
static bool has_sufficient_decrease(LineSearchPoint origin, LineSearchPoint trial)
{
    if (!isfinite(trial.value) || !isfinite(trial.slope))
        return false;
    double increase = trial.value - origin.value;
    if (fabs(increase) <= VALUE_NOISE * fabs(origin.value))
        return trial.slope <= (2 * WOLFE_C1 - 1) * origin.slope;
    return increase <= WOLFE_C1 * trial.length * origin.slope;
}

/* Returns the minimum of the parabola through both trials, clamped to lie well between them. */
static double interpolate_length(LineSearchPoint too_short, LineSearchPoint too_long)
{
    double width = too_long.length - too_short.length, decrease = -too_short.slope * width;
    double fraction = decrease / (2 * (too_long.value - too_short.value + decrease));
    return too_short.length + width * fmin(fmax(fraction, 0.1), 0.5);
}

static void push_history(Lbfgs *search, LineSearchPoint origin, LineSearchPoint trial)
{
    size_t size = search->objective.size, slot = (search->newest + 1) % search->memory;
    double *step = search->steps + slot * size, *change = search->changes + slot * size;
    for (size_t i = 0; i < size; i++) {
        step[i] = trial.length * search->direction[i];
        change[i] = search->trial_gradient[i] - search->gradient[i];
    }
    search->curvatures[slot] = trial.length * (trial.slope - origin.slope);
    search->newest = slot;
    search->history_length = MIN(search->history_length + 1, search->memory);
}

bool lbfgs_line_search(Lbfgs *search, bool *moved, Error *err)
{
    LineSearchPoint origin = {0, search->value, dot(search, search->gradient, search->direction)};
    LineSearchPoint too_short = origin, too_long = {.length = INFINITY}, trial = {.length = 1};
    for (int attempt = 0; attempt < MAX_TRIALS && origin.slope < 0; attempt++) {
        copy(search, search->point, search->trial_point);
        add_multiple(search, trial.length, search->direction, search->trial_point);
        TRY(evaluate_trial(search, &trial.value, err));
        trial.slope = dot(search, search->trial_gradient, search->direction);

        if (!has_sufficient_decrease(origin, trial)) {
            too_long = trial;
        } else if (trial.slope < WOLFE_C2 * origin.slope) {
            too_short = trial;
        } else {
            push_history(search, origin, trial);
            accept_trial(search, trial.value);
            *moved = true;
            return true;
        }
        trial.length =
            isinf(too_long.length) ? 4 * trial.length : interpolate_length(too_short, too_long);
    }
    *moved = false;
    return true;
}

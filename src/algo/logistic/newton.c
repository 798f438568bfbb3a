/* L-BFGS, preconditioned by the Hessian H. With the gradient g, and no history, the direction is
 * Newton's:
 *
 *     d = -H^-1 g,   decrement = -g'd.
 *
 * The decrement (the square of the Newton decrement) is about twice the distance of the loss from
 * its minimum.
 *
 * H is refreshed whenever the steps since the last refresh have cost as much as a new H would. With
 * few features that is at every step, which is Newton's method. With more, the solver starts with a
 * cheap approximation to H, and moves to a fuller one once that would be a modest part of all the
 * work so far. These choices depend on counted work, never on time. */
#include "hessian.h"
#include "solvers.h"

#include "fitd/math/lbfgs.h"

enum {
    NEGLIGIBLE_WORK = 1 << 22,
    FIRST_HESSIAN_GRADIENTS = 24, /* the first Hessian may cost as much as this many gradients */
    DIAGONAL_INTERVAL = 10,       /* a diagonal changes too little to refresh it sooner */
    SAMPLE_EVERY = 16,
    MIN_SAMPLE_ROWS = 4096,
    SAMPLE_ROWS_PER_WEIGHT = 30,
    SAMPLE_ITERATIONS = 30,
};

static const double MIN_TOL = 1e-13; /* rounding hides a smaller gradient */
static const double SAMPLE_TOL = 1e-2;
/* The Hessian is kept while each step cuts the decrement to this fraction or less. */
static const double FAST_CONVERGENCE_RATIO = 1e-2;

typedef struct {
    const LogisticLoss *loss;
    Arena arena;
    ChunkSums sums;
    Hessian hessian;
    Lbfgs search;
    size_t iterations, hessian_age;
} Newton;

static void newton_clear(Newton *newton)
{
    hessian_clear(&newton->hessian);
    arena_clear(&newton->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Newton, newton_clear)

static bool evaluate(void *context, const double *theta, double *value, double *gradient,
                     Error *err)
{
    const Newton *newton = context;
    return loss_evaluate(newton->loss, &newton->sums, theta, value, gradient, err);
}

static void precondition(void *context, double *vector)
{
    const Newton *newton = context;
    hessian_solve(&newton->hessian, vector);
}

/* A longer L-BFGS history saves steps, so it is as long as it can be while costing little beside a
 * gradient. */
static size_t history_length(const LogisticLoss *loss)
{
    double affordable = loss_gradient_work(loss) / (100 * (double)loss_n_params(loss));
    return (size_t)CLAMP(affordable, 8, LBFGS_MAX_MEMORY);
}

double newton_bytes(const LogisticLoss *loss)
{
    double vectors = (double)lbfgs_vectors(history_length(loss)) + 3;
    return vectors * (double)loss_n_params(loss) * sizeof(double) +
           sums_bytes(gradient_sums_plan(loss)) + hessian_bytes(loss);
}

static bool newton_start(Newton *newton, const LogisticLoss *loss, const double *theta, Error *err)
{
    *newton = (Newton){.loss = loss, .sums = gradient_sums_plan(loss), .hessian.loss = loss};
    TRY(sums_allocate(&newton->sums, &newton->arena, err));
    Objective objective = {loss_n_params(loss), newton, evaluate, precondition};
    TRY(lbfgs_start(objective, theta, history_length(loss), &newton->arena, &newton->search, err));
    return isfinite(newton->search.value) || fail_overflow(err);
}

static HessianForm affordable_form(const Newton *newton)
{
    double gradients = FIRST_HESSIAN_GRADIENTS + (double)newton->iterations / 2;
    double allowance = fmax(NEGLIGIBLE_WORK, gradients * loss_gradient_work(newton->loss));
    HessianForm form = HESSIAN_FULL;
    while (form > HESSIAN_DIAGONAL && hessian_work(newton->loss, form) > allowance)
        form--;
    return form;
}

static bool hessian_is_due(const Newton *newton)
{
    if (newton->hessian.form == HESSIAN_DIAGONAL)
        return newton->hessian_age >= DIAGONAL_INTERVAL;
    double spent = (double)newton->hessian_age * loss_gradient_work(newton->loss);
    return hessian_work(newton->loss, newton->hessian.form) <= fmax(NEGLIGIBLE_WORK, spent);
}

static bool refresh_hessian(Newton *newton, Error *err)
{
    HessianForm form = affordable_form(newton);
    if (form != HESSIAN_DIAGONAL) /* the new Hessian is more accurate than the history */
        lbfgs_clear_history(&newton->search);
    newton->hessian_age = 0;
    return hessian_update(&newton->hessian, form, newton->search.point, err);
}

/* The decrement shrinks about geometrically, from 1 to tol^2. */
static bool report_progress(const Newton *newton, SolverStopping stopping, double decrement,
                            Error *err)
{
    enum { STEPS = 1000 };
    double done = fmax((double)newton->iterations / (double)stopping.max_iter,
                       fmin(log(decrement) / (2 * log(stopping.tol)), 1));
    return progress_step(newton->loss->progress, (size_t)(done * STEPS), STEPS, err);
}

/* A small gradient alone proves little along a direction of low curvature, so the decrement, which
 * is the same in any coordinates, must be small too. Once the decrement is only rounding error, so
 * is the gradient, however large extreme values make it. */
static bool has_converged(const Newton *newton, double decrement, double tol)
{
    if (fabs(decrement) <= MIN_TOL * MIN_TOL)
        return true;
    return fabs(decrement) <= tol * tol &&
           largest_magnitude(newton->search.gradient, loss_n_params(newton->loss)) <= tol;
}

static bool iterate(Newton *newton, SolverStopping stopping, SolverStatus *status, Error *err)
{
    Lbfgs *search = &newton->search;
    TRY(refresh_hessian(newton, err));
    double decrement = lbfgs_find_direction(search);
    while (!has_converged(newton, decrement, stopping.tol)) {
        if (newton->iterations == stopping.max_iter) {
            *status = STATUS_MAX_ITER;
            return true;
        }
        TRY(report_progress(newton, stopping, decrement, err));

        bool moved;
        TRY(lbfgs_line_search(search, &moved, err));
        if (!moved && newton->hessian_age == 0 && search->history_length == 0) {
            *status = STATUS_STALLED;
            return true;
        }
        if (moved) {
            newton->iterations++;
            newton->hessian_age++;
            double last_decrement = decrement;
            decrement = lbfgs_find_direction(search);
            if (decrement <= FAST_CONVERGENCE_RATIO * last_decrement || !hessian_is_due(newton))
                continue;
        } else {
            lbfgs_clear_history(search);
        }
        TRY(refresh_hessian(newton, err));
        decrement = lbfgs_find_direction(search);
    }
    *status = STATUS_CONVERGED;
    return true;
}

static bool solve_from(const LogisticLoss *loss, SolverStopping stopping, const double *warm_start,
                       double *theta, SolverResult *out, Error *err)
{
    g_auto(Newton) newton = {0};
    TRY(newton_start(&newton, loss, theta, err));
    if (warm_start)
        TRY(lbfgs_try_point(&newton.search, warm_start, err));
    SolverStatus status;
    TRY(iterate(&newton, stopping, &status, err));
    memcpy(theta, newton.search.point, loss_n_params(loss) * sizeof *theta);
    loss_centre_classes(loss, theta);
    *out = (SolverResult){status, newton.iterations};
    return true;
}

/* Returns whether to warm-start from a sample, since the first steps need few rows. With levels or
 * words it does not pay: a level that the sample lacks would be misjudged, and undoing that takes
 * more steps than the sample saves. */
static bool sample_helps(const LogisticLoss *loss)
{
    const Layout *layout = loss->x.layout;
    size_t needed =
        MAX(MIN_SAMPLE_ROWS, saturating_mul(SAMPLE_ROWS_PER_WEIGHT, loss_n_params(loss)));
    return layout->width == layout->n_numbers && loss->x.rows / SAMPLE_EVERY >= needed;
}

bool newton_solve(const LogisticLoss *loss, SolverStopping stopping, const double *warm_start,
                  double *theta, SolverResult *out, Error *err)
{
    g_auto(Arena) arena = {0};
    if (!warm_start && sample_helps(loss)) {
        LogisticLoss sample = *loss;
        sample.sample_every = SAMPLE_EVERY;
        sample.progress = progress_part(loss->progress, 0, 0);
        double *sample_solution;
        TRY(ARENA_NEW(&arena, sample_solution, loss_n_params(loss), err));
        memcpy(sample_solution, theta, loss_n_params(loss) * sizeof *theta);
        SolverResult result;
        TRY(solve_from(&sample, (SolverStopping){SAMPLE_ITERATIONS, SAMPLE_TOL}, NULL,
                       sample_solution, &result, err));
        warm_start = sample_solution;
    }
    stopping.tol = fmax(stopping.tol, MIN_TOL);
    return solve_from(loss, stopping, warm_start, theta, out, err);
}

/* Finds whether the step changes some row's score by much, both absolutely and relative to the
 * score, which may be huge for an outlier. */
static bool moves_a_score(const LogisticLoss *loss, const double *theta, const double *step,
                          bool *out, Error *err)
{
    enum { ROWS = 64 };
    const double min_change = 0.25, min_relative_change = 1e-3;
    size_t weights = loss_n_weights(loss), outputs = loss->outputs;
    g_auto(Arena) arena = {0};
    double *scores, *changes, *model, *change;
    TRY(ARENA_NEW(&arena, model, loss_n_params(loss), err));
    TRY(ARENA_NEW(&arena, change, loss_n_params(loss), err));
    loss_by_output(loss, theta, model);
    loss_by_output(loss, step, change);
    TRY(ARENA_NEW(&arena, scores, saturating_mul(ROWS, outputs), err));
    TRY(ARENA_NEW(&arena, changes, saturating_mul(ROWS, outputs), err));
    bool moves = false;
    for (size_t chunk = 0; chunk < chunks_of(loss->x.rows, ROWS) && !moves; chunk++) {
        Rows rows = rows_chunk(loss->x.rows, ROWS, chunk);
        TRY(progress_check(loss->progress, err));
        TRY(features_linear(&loss->x, rows, model, model + weights, outputs, scores, err));
        TRY(features_linear(&loss->x, rows, change, change + weights, outputs, changes, err));
        for (size_t i = 0; i < rows.count * outputs; i++)
            moves |= fabs(changes[i]) > fmax(min_change, min_relative_change * fabs(scores[i]));
    }
    *out = moves;
    return true;
}

/* The loss of a separated row is about exp(-score), and each Newton step adds 1 to that score for
 * ever. So separation shows as a step that barely lowers the loss, yet still moves some row's
 * score. */
bool newton_finds_separation(const LogisticLoss *loss, const double *theta, bool *out, Error *err)
{
    const double negligible_decrement = 1e-2 / (double)loss->x.rows;
    g_auto(Newton) newton = {0};
    TRY(newton_start(&newton, loss, theta, err));
    TRY(refresh_hessian(&newton, err));
    if (lbfgs_find_direction(&newton.search) < negligible_decrement)
        return moves_a_score(loss, theta, newton.search.direction, out, err);
    *out = false;
    return true;
}

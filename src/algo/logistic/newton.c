/* L-BFGS, preconditioned by a Hessian that is renewed whenever the steps since the last one have
 * cost as much as a new one. With few features that is at every step, which is Newton's method.
 * With more it starts from a cheap part of the Hessian, and moves to a fuller one once it has spent
 * enough for that to be a modest share of the whole. Counted work decides, never time. */
#include "hessian.h"
#include "solvers.h"

#include "fitd/math/lbfgs.h"

enum {
    TRIFLING_WORK = 1 << 22,
    FIRST_ALLOWANCE = 24,   /* the gradients' worth of work that the first Hessian may take */
    DIAGONAL_INTERVAL = 10, /* a diagonal changes too little to be worth renewing sooner */
    SAMPLE_EVERY = 16,
    MIN_SAMPLE_ROWS = 4096,
    SAMPLE_ROWS_PER_WEIGHT = 30,
    SAMPLE_ITERATIONS = 30,
};

static const double MIN_TOL = 1e-13; /* rounding hides a smaller gradient */
static const double SAMPLE_TOL = 1e-2;
static const double FAST_FALL = 1e-2; /* while each step leaves no more, the Hessian is kept */

typedef struct {
    const Loss *loss;
    Arena arena;
    Sums sums;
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

static bool evaluate(void *context, const double *point, double *value, double *gradient,
                     Error *err)
{
    const Newton *newton = context;
    return loss_evaluate(newton->loss, &newton->sums, point, value, gradient, err);
}

static void precondition(void *context, double *vector)
{
    const Newton *newton = context;
    hessian_solve(&newton->hessian, vector);
}

/* Remembering more saves steps, while it costs little beside a gradient. */
static size_t memory_for(const Loss *loss)
{
    double affordable = loss_gradient_work(loss) / (100 * (double)loss_size(loss));
    return (size_t)CLAMP(affordable, 8, LBFGS_MAX_MEMORY);
}

double newton_bytes(const Loss *loss)
{
    double vectors = (double)lbfgs_vectors(memory_for(loss)) + 1;
    return vectors * (double)loss_size(loss) * sizeof(double) +
           sums_bytes(gradient_sums_plan(loss)) + hessian_bytes(loss);
}

static bool newton_start(Newton *newton, const Loss *loss, const double *point, Error *err)
{
    *newton = (Newton){.loss = loss, .sums = gradient_sums_plan(loss), .hessian.loss = loss};
    TRY(sums_allocate(&newton->sums, &newton->arena, err));
    Objective objective = {loss_size(loss), newton, evaluate, precondition};
    TRY(lbfgs_start(objective, point, memory_for(loss), &newton->arena, &newton->search, err));
    return isfinite(newton->search.value) || fail_overflow(err);
}

static HessianForm affordable_form(const Newton *newton)
{
    double gradients = FIRST_ALLOWANCE + (double)newton->iterations / 2;
    double allowance = fmax(TRIFLING_WORK, gradients * loss_gradient_work(newton->loss));
    HessianForm form = HESSIAN_WHOLE;
    while (form > HESSIAN_DIAGONAL && hessian_work(newton->loss, form) > allowance)
        form--;
    return form;
}

static bool hessian_is_due(const Newton *newton)
{
    if (newton->hessian.form == HESSIAN_DIAGONAL)
        return newton->hessian_age >= DIAGONAL_INTERVAL;
    double spent = (double)newton->hessian_age * loss_gradient_work(newton->loss);
    return hessian_work(newton->loss, newton->hessian.form) <= fmax(TRIFLING_WORK, spent);
}

static bool renew_hessian(Newton *newton, Error *err)
{
    HessianForm form = affordable_form(newton);
    if (form != HESSIAN_DIAGONAL) /* it knows the curvature better than old steps do */
        lbfgs_forget(&newton->search);
    newton->hessian_age = 0;
    return hessian_update(&newton->hessian, form, newton->search.point, err);
}

/* The fall that is left shrinks about geometrically, from 1 to tol^2. */
static bool report_progress(const Newton *newton, Stopping stopping, double fall, Error *err)
{
    enum { STEPS = 1000 };
    double done = fmax((double)newton->iterations / (double)stopping.max_iter,
                       fmin(log(fall) / (2 * log(stopping.tol)), 1));
    return progress_step(newton->loss->progress, (size_t)(done * STEPS), STEPS, err);
}

/* A small gradient alone proves little along a direction of little curvature, so the fall that a
 * Newton step promises, which is the same in any coordinates, must be small too. Once
 * that is mere rounding, so is the gradient, however large wild values make it. */
static bool has_converged(const Newton *newton, double fall, double tol)
{
    if (fabs(fall) <= MIN_TOL * MIN_TOL)
        return true;
    return fabs(fall) <= tol * tol &&
           largest_magnitude(newton->search.gradient, loss_size(newton->loss)) <= tol;
}

static bool iterate(Newton *newton, Stopping stopping, Ending *ending, Error *err)
{
    Lbfgs *search = &newton->search;
    TRY(renew_hessian(newton, err));
    double fall = lbfgs_aim(search);
    while (!has_converged(newton, fall, stopping.tol)) {
        if (newton->iterations == stopping.max_iter) {
            *ending = ENDED_AT_LIMIT;
            return true;
        }
        TRY(report_progress(newton, stopping, fall, err));

        bool moved;
        TRY(lbfgs_advance(search, &moved, err));
        if (!moved && newton->hessian_age == 0 && search->remembered == 0) {
            *ending = ENDED_STALLED;
            return true;
        }
        if (moved) {
            newton->iterations++;
            newton->hessian_age++;
            double last_fall = fall;
            fall = lbfgs_aim(search);
            if (fall <= FAST_FALL * last_fall || !hessian_is_due(newton))
                continue;
        } else {
            lbfgs_forget(search);
        }
        TRY(renew_hessian(newton, err));
        fall = lbfgs_aim(search);
    }
    *ending = ENDED_CONVERGED;
    return true;
}

static bool solve_from(const Loss *loss, Stopping stopping, const double *guess, double *point,
                       Outcome *out, Error *err)
{
    g_auto(Newton) newton = {0};
    TRY(newton_start(&newton, loss, point, err));
    if (guess)
        TRY(lbfgs_offer(&newton.search, guess, err));
    Ending ending;
    TRY(iterate(&newton, stopping, &ending, err));
    memcpy(point, newton.search.point, loss_size(loss) * sizeof *point);
    loss_centre_classes(loss, point);
    *out = (Outcome){ending, newton.iterations};
    return true;
}

/* The first steps need few rows. A level that the sample lacks would be misjudged, though, and
 * undoing that takes more steps than the sample saves. */
static bool sample_helps(const Loss *loss)
{
    const Layout *layout = loss->x.layout;
    size_t needed = MAX(MIN_SAMPLE_ROWS, size_times(SAMPLE_ROWS_PER_WEIGHT, loss_size(loss)));
    return layout->width == layout->n_numbers && loss->x.rows / SAMPLE_EVERY >= needed;
}

bool newton_solve(const Loss *loss, Stopping stopping, const double *guess, double *point,
                  Outcome *out, Error *err)
{
    g_auto(Arena) arena = {0};
    if (!guess && sample_helps(loss)) {
        Loss sample = *loss;
        sample.sample_every = SAMPLE_EVERY;
        sample.progress = progress_part(loss->progress, 0, 0);
        double *rough;
        TRY(ARENA_NEW(&arena, rough, loss_size(loss), err));
        memcpy(rough, point, loss_size(loss) * sizeof *point);
        Outcome outcome;
        TRY(solve_from(&sample, (Stopping){SAMPLE_ITERATIONS, SAMPLE_TOL}, NULL, rough, &outcome,
                       err));
        guess = rough;
    }
    stopping.tol = fmax(stopping.tol, MIN_TOL);
    return solve_from(loss, stopping, guess, point, out, err);
}

/* Whether the step changes some row's score by much, both outright and for the size of the score,
 * which may be huge in an outlier. */
static bool moves_a_score(const Loss *loss, const double *point, const double *step, bool *out,
                          Error *err)
{
    enum { ROWS = 64 };
    const double least_change = 0.25, least_share = 1e-3;
    size_t weights = loss_weights(loss), outputs = loss->outputs;
    g_auto(Arena) arena = {0};
    double *scores, *changes;
    TRY(ARENA_NEW(&arena, scores, size_times(ROWS, outputs), err));
    TRY(ARENA_NEW(&arena, changes, size_times(ROWS, outputs), err));
    bool moves = false;
    for (size_t chunk = 0; chunk < chunks_of(loss->x.rows, ROWS) && !moves; chunk++) {
        Rows rows = rows_chunk(loss->x.rows, ROWS, chunk);
        TRY(progress_check(loss->progress, err));
        TRY(features_linear(&loss->x, rows, point, point + weights, outputs, scores, err));
        TRY(features_linear(&loss->x, rows, step, step + weights, outputs, changes, err));
        for (size_t i = 0; i < rows.count * outputs; i++)
            moves |= fabs(changes[i]) > fmax(least_change, least_share * fabs(scores[i]));
    }
    *out = moves;
    return true;
}

/* The loss of a separated row is about exp(-score), on which each Newton step adds 1 to the score
 * for ever. So the sign is a step that gains next to nothing, yet still moves some row's score. */
bool newton_finds_separation(const Loss *loss, const double *point, bool *out, Error *err)
{
    const double next_to_nothing = 1e-2 / (double)loss->x.rows;
    g_auto(Newton) newton = {0};
    TRY(newton_start(&newton, loss, point, err));
    TRY(renew_hessian(&newton, err));
    if (lbfgs_aim(&newton.search) < next_to_nothing)
        return moves_a_score(loss, point, newton.search.direction, out, err);
    *out = false;
    return true;
}

/* Conjugate gradients on the normal equations, in the form that keeps the residual r = y - X v
 * (CGLS; Hestenes and Stiefel, 1952). With the preconditioner P, each iteration is
 *
 *     s = X'r - alpha M^2 v,   gamma = s'P s,   beta = gamma / previous gamma,
 *     p = P s + beta p,        v += p gamma / (|X p|^2 + alpha |M p|^2).
 *
 * With row weights W, X'r is X'W r, and |X p|^2 is weighted too.
 * Centring r takes the place of an intercept. Started from zero, the iteration ends at the solution
 * with the least v'P^-1 v. */
#include "least_squares.h"

#include "fitd/algo/products.h"

enum { MAX_ITERATIONS = 10000 };

static const double TOLERANCE = 1e-12;

/* The preconditioner rescales a column by at most this factor, up or down. */
static const double MAX_IMBALANCE = 1e4;

typedef struct {
    const LeastSquares *problem;
    size_t rows, width;
    double *weights, *descent, *direction, *preconditioner; /* v, s, p and P, by feature */
    double *residuals, *scores;                             /* r and X p, by row */
    double *weighted; /* scratch by row, if the rows have weights */
    double ones_weight;
} Cgls;

size_t iterative_bytes(const Features *x)
{
    return sizeof(double) * (4 * x->layout->width + 3 * x->rows) + features_multiply_bytes(x, 1);
}

/* With more columns than rows, P = M^-2 picks the coefficients of least norm, as a penalty would.
 * Otherwise P only affects the speed, and the working units are best. */
static void choose_preconditioner(const Cgls *state)
{
    const double *coefficient_scales = state->problem->coefficient_scales;
    bool underdetermined = state->rows <= state->width;
    double logs = 0, count = 0;
    for (size_t j = 0; j < state->width; j++) {
        logs += coefficient_scales[j] > 0 ? log(coefficient_scales[j]) : 0;
        count += coefficient_scales[j] > 0;
    }
    double typical = exp(logs / fmax(count, 1));
    for (size_t j = 0; j < state->width; j++) {
        double size =
            underdetermined && coefficient_scales[j] > 0 ? typical / coefficient_scales[j] : 1;
        size = CLAMP(size, 1 / MAX_IMBALANCE, MAX_IMBALANCE);
        state->preconditioner[j] = size * size;
    }
}

static bool cgls_start(Cgls *state, Arena *arena, Error *err)
{
    const DesignMatrix *design = &state->problem->design;
    size_t rows = state->rows = design->x.rows, width = state->width = design->x.layout->width;
    TRY(ARENA_NEW(arena, state->weights, width, err));
    TRY(ARENA_NEW(arena, state->descent, width, err));
    TRY(ARENA_NEW(arena, state->direction, width, err));
    TRY(ARENA_NEW(arena, state->preconditioner, width, err));
    TRY(ARENA_NEW(arena, state->residuals, rows, err));
    TRY(ARENA_NEW(arena, state->scores, rows, err));
    TRY(!design->row_weights || ARENA_NEW(arena, state->weighted, rows, err));
    dense_kernels()->affine(design->target, rows, design->target_map, state->residuals);
    choose_preconditioner(state);
    return true;
}

/* Subtracts the weighted mean from a vector over the rows, and returns it. */
static double centre_rows(const Cgls *state, double *values)
{
    double mean = weighted_moments(values, state->problem->design.row_weights, state->rows).mean;
    for (size_t row = 0; row < state->rows; row++)
        values[row] -= mean;
    return mean;
}

/* Returns W values, which is valid until the next call. */
static const double *weigh_rows(const Cgls *state, const double *values)
{
    const double *row_weights = state->problem->design.row_weights;
    for (size_t row = 0; row_weights && row < state->rows; row++)
        state->weighted[row] = row_weights[row] * values[row];
    return row_weights ? state->weighted : values;
}

/* Computes the direction of steepest descent s, and gamma. */
static bool find_descent(Cgls *state, double *gamma, Error *err)
{
    if (state->problem->fit_intercept)
        state->ones_weight += centre_rows(state, state->residuals);
    TRY(features_multiply_transposed(&state->problem->design.x, weigh_rows(state, state->residuals),
                                     1, state->descent, err));
    *gamma = 0;
    for (size_t j = 0; j < state->width; j++) {
        double root = sqrt_penalty(state->problem, j);
        state->descent[j] -= root * (root * state->weights[j]);
        *gamma += state->descent[j] * state->descent[j] * state->preconditioner[j];
    }
    return true;
}

/* Updates the direction p, and moves to the minimum along it. */
static bool take_step(Cgls *state, double gamma, double beta, Error *err)
{
    const DenseKernels *kernels = dense_kernels();
    double penalty = 0;
    for (size_t j = 0; j < state->width; j++) {
        state->direction[j] =
            state->preconditioner[j] * state->descent[j] + beta * state->direction[j];
        double term = sqrt_penalty(state->problem, j) * state->direction[j];
        penalty += term * term;
    }
    TRY(features_multiply(&state->problem->design.x, state->direction, 1, state->scores, err));
    double mean = state->problem->fit_intercept ? centre_rows(state, state->scores) : 0;
    double curvature =
        kernels->dot(weigh_rows(state, state->scores), state->scores, state->rows) + penalty;
    double length = curvature > 0 ? gamma / curvature : 0;
    kernels->axpy(length, state->direction, state->weights, state->width);
    kernels->axpy(-length, state->scores, state->residuals, state->rows);
    state->ones_weight -= length * mean;
    return true;
}

static double norm_of(const double *values, size_t count)
{
    return sqrt(dense_kernels()->dot(values, values, count));
}

static bool cgls_iterate(Cgls *state, bool *converged, Error *err)
{
    double gamma, previous = INFINITY;
    TRY(find_descent(state, &gamma, err));
    double goal = TOLERANCE * norm_of(state->descent, state->width);
    for (size_t i = 0;; i++) {
        /* Steps that follow the rounding of X'r would wander off along the null space. */
        double noise = 1e-14 * sqrt((double)state->rows) *
                       norm_of(weigh_rows(state, state->residuals), state->rows);
        *converged = norm_of(state->descent, state->width) <= goal + noise;
        if (*converged || i == MAX_ITERATIONS)
            return true;
        TRY(progress_step(state->problem->progress, i, i + 200, err));
        TRY(take_step(state, gamma, gamma / previous, err));
        previous = gamma;
        TRY(find_descent(state, &gamma, err));
    }
}

bool solve_iteratively(const LeastSquares *problem, LeastSquaresSolution out, Error *err)
{
    g_auto(Arena) arena = {0};
    Cgls state = {.problem = problem};
    bool converged;
    TRY(cgls_start(&state, &arena, err));
    TRY(cgls_iterate(&state, &converged, err));

    for (size_t j = 0; j < state.width; j++)
        out.weights[j].high = state.weights[j];
    out.weights[design_ones(&problem->design)].high = state.ones_weight;
    if (!converged)
        warn(problem->warnings, "not_converged",
             "least squares had not converged after %d iterations; a larger alpha will help",
             MAX_ITERATIONS);
    if (state.rows < state.width && problem->sqrt_alpha == 0)
        warn(problem->warnings, "collinear",
             "%zu features on %zu rows are collinear: many sets of coefficients fit equally well, "
             "and these are the smallest; add rows or set alpha",
             state.width, state.rows);
    return true;
}

/* Least squares by factorisation. The slower methods run only if the data needs their accuracy.
 *
 * A pivoted Cholesky factor R of the Gram matrix picks a basis among the columns and solves the
 * normal equations on it. Where that may have lost digits, the weights are refined by
 *
 *     v -= (R'R)^-1 Z'Z v,
 *
 * with the gradient computed in double-double (Bjorck, "Stability analysis of the method of
 * seminormal equations", 1987). Each column outside the basis is regressed on it in the same way,
 * which gives a null vector. If the basis is too ill-conditioned for Cholesky, or a column proves
 * only nearly dependent, R comes from a QR factorisation instead, and the rank from its SVD. */
#include "least_squares.h"

enum {
    MAX_REFINEMENTS = 30,
    ALWAYS_REFINED_CELLS = 1 << 17, /* on so little data, the last digits cost next to nothing */
};

/* The normal equations multiply rounding errors by about the largest variance inflation factor
 * (VIF). Above the first limit the weights are refined, and above the second QR replaces
 * Cholesky. */
static const double MAX_UNREFINED_VIF = 1e3, MAX_CHOLESKY_VIF = 1e10;

/* A residual below this fraction of the uncentred columns is only the rounding of the data
 * itself. */
static const double RANK_TOLERANCE = 1e-14;

typedef struct {
    const LeastSquares *problem;
    size_t unknowns, order;
    double *gram;  /* Z'Z + alpha M^2 */
    double *norms; /* of the uncentred columns; 0 for an omitted column */
    bool *omitted; /* whether each column is kept out of the basis beforehand */
    NullSpace null;

    TriangularFactor factor;
    double *inverse_diagonal;
    double max_vif; /* the largest variance inflation factor in the basis */

    double *step;
    Wide *trial;
} DirectSolver;

size_t direct_bytes(const Features *x)
{
    size_t order = x->layout->width + 2;
    return sizeof(double) * order * (7 * order + 160) + MAX(gram_bytes(x), chunked_qr_bytes(x));
}

static double sum_of_squares(const DirectSolver *direct, size_t column)
{
    return direct->gram[column * direct->order + column];
}

static bool direct_start(DirectSolver *direct, Arena *arena, Error *err)
{
    const LeastSquares *problem = direct->problem;
    size_t unknowns = direct->unknowns = problem->unknowns, order = direct->order = unknowns + 1;
    TRY(ARENA_NEW(arena, direct->gram, order * order, err));
    TRY(ARENA_NEW(arena, direct->norms, unknowns, err));
    TRY(ARENA_NEW(arena, direct->omitted, unknowns, err));
    TRY(ARENA_NEW(arena, direct->null.vectors, unknowns * unknowns, err));
    TRY(ARENA_NEW(arena, direct->inverse_diagonal, unknowns, err));
    TRY(ARENA_NEW(arena, direct->step, unknowns, err));
    TRY(ARENA_NEW(arena, direct->trial, order, err));
    TRY(gram_of(&problem->design, progress_part(problem->progress, 0, 0.8), direct->gram, err));

    size_t ones = design_ones(&problem->design);
    double root_rows = sqrt(problem->total_weight);
    for (size_t j = 0; j < unknowns; j++) {
        direct->omitted[j] =
            sum_of_squares(direct, j) == 0 || (j == ones && !problem->fit_intercept);
        if (direct->omitted[j])
            continue;
        direct->gram[j * order + j] += sqrt_penalty(problem, j) * sqrt_penalty(problem, j);
        double offset = j == ones ? 0 : root_rows * intercept_per_weight(problem, j);
        direct->norms[j] = hypot(sqrt(sum_of_squares(direct, j)), offset);
    }
    return true;
}

/* The levels of a category sum to the column of ones or, with no intercept, to the levels of
 * another category. That dependence is expected, so it draws no warning. The commonest level is
 * kept out of the basis, as the reference level. */
static void omit_reference_levels(DirectSolver *direct)
{
    const Features *x = &direct->problem->design.x;
    const uint32_t *starts = x->layout->level_starts;
    size_t ones_first = x->layout->width, ones_end = ones_first + direct->problem->fit_intercept;
    for (size_t c = 0; c < x->layout->n_categories; c++) {
        size_t commonest = starts[c];
        double rows = 0;
        for (size_t j = starts[c]; j < starts[c + 1]; j++) {
            rows += sum_of_squares(direct, j);
            commonest =
                sum_of_squares(direct, j) > sum_of_squares(direct, commonest) ? j : commonest;
        }
        /* Some row has no level, if more is lacking than the rounding of weights explains. */
        if (rows < (1 - 1e-11) * direct->problem->total_weight)
            continue;
        if (ones_first == ones_end) {
            ones_first = starts[c];
            ones_end = starts[c + 1];
            continue;
        }
        double *null = direct->null.vectors + direct->null.n_one_hot++ * direct->unknowns;
        for (size_t j = starts[c]; j < starts[c + 1]; j++)
            null[j] = !direct->omitted[j];
        for (size_t j = ones_first; j < ones_end; j++)
            null[j] = -!direct->omitted[j];
        direct->omitted[commonest] = true;
        direct->norms[commonest] = 0;
    }
}

/* Regresses a column on the basis by the normal equations, and returns the residual sum of
 * squares. */
static double regress(const DirectSolver *direct, size_t column, Wide *weights)
{
    memcpy(direct->step, direct->gram + column * direct->order, direct->unknowns * sizeof(double));
    double explained = factor_solve(&direct->factor, direct->step);
    memset(weights, 0, direct->order * sizeof *weights);
    for (size_t j = 0; j < direct->unknowns; j++)
        weights[j].high = direct->step[j];
    weights[column].high = -1;
    return sum_of_squares(direct, column) - explained;
}

/* Refines the weights until the remaining error is too small to show in a double, or until the
 * steps stop shrinking. */
static bool refine(const DirectSolver *direct, Wide *weights, double *squares, Error *err)
{
    double contraction = fmin(1, 1e-14 * direct->max_vif), previous = INFINITY;
    for (size_t round = 0; round < MAX_REFINEMENTS; round++) {
        TRY(exact_gradient(direct->problem, weights, direct->step, squares, err));
        double gain = factor_solve(&direct->factor, direct->step), moved = 0, size = 0;
        if (!(gain < previous))
            break;
        for (size_t j = 0; j < direct->unknowns; j++) {
            weights[j] = wide_add(weights[j], (Wide){-direct->step[j], 0});
            moved = fmax(moved, fabs(direct->step[j]));
            size = fmax(size, fabs(weights[j].high));
        }
        *squares = fmax(*squares - gain, 0);
        if (moved * contraction <= 1e-22 * size)
            break;
        previous = gain;
    }
    return true;
}

/* Returns the norm of the uncentred terms that the weights combine. */
static double uncentred_norm(const DirectSolver *direct, const Wide *weights)
{
    double sum = 0;
    for (size_t j = 0; j < direct->unknowns; j++)
        sum = hypot(sum, weights[j].high * direct->norms[j]);
    return sum;
}

/* Copies the trial weights for a column, but zeroes those that contribute no more than `noise`,
 * which would tie unrelated columns to the dependent ones. Returns whether any number column keeps
 * a weight. */
static bool copy_significant(const DirectSolver *direct, size_t column, double noise, double *out)
{
    bool has_numbers = false;
    for (size_t j = 0; j < direct->unknowns; j++) {
        double weight = direct->trial[j].high;
        out[j] = j == column || fabs(weight) * sqrt(sum_of_squares(direct, j)) > noise ? weight : 0;
        has_numbers |= out[j] != 0 && j < direct->problem->design.x.layout->n_numbers;
    }
    return has_numbers;
}

/* Finds the null vector of a column outside the basis, and whether the column really does depend on
 * the basis. */
static bool find_null_vector(DirectSolver *direct, size_t column, bool *dependent, Error *err)
{
    double *null = direct->null.vectors + direct->null.count++ * direct->unknowns;
    double squares = regress(direct, column, direct->trial);
    double norm = sqrt(sum_of_squares(direct, column));
    TRY(progress_check(direct->problem->progress, err));

    /* Counts enter the Gram matrix without rounding, or with only that of their weights, so a
     * dependence among levels and words needs no check. */
    bool only_sparse_columns = !copy_significant(direct, column, 1e-9 * norm, null);
    if (only_sparse_columns && direct->problem->sqrt_alpha == 0 && direct->max_vif < 1e6) {
        *dependent = true;
        return true;
    }
    TRY(refine(direct, direct->trial, &squares, err));
    double noise = RANK_TOLERANCE * uncentred_norm(direct, direct->trial);
    copy_significant(direct, column, noise, null);
    *dependent = sqrt(squares) <= noise;
    return true;
}

/* Finds the largest VIF in the basis. The factor is reliable if that is small enough, and if each
 * column of the basis differs from the span of the others by more than the data's rounding. */
static bool assess_factor(DirectSolver *direct, bool *is_reliable, Error *err)
{
    TRY(factor_inverse_diagonal(&direct->factor, direct->inverse_diagonal, err));
    double min_independent_fraction = INFINITY;
    direct->max_vif = 1;
    direct->null.count = direct->null.n_one_hot;
    for (size_t k = 0; k < direct->factor.rank; k++) {
        size_t j = direct->factor.pivots[k];
        double inverse = direct->inverse_diagonal[j];
        direct->max_vif = fmax(direct->max_vif, inverse * sum_of_squares(direct, j));
        min_independent_fraction =
            fmin(min_independent_fraction, 1 / (sqrt(inverse) * direct->norms[j]));
    }
    *is_reliable =
        direct->max_vif <= MAX_CHOLESKY_VIF && min_independent_fraction > 10 * RANK_TOLERANCE;
    return true;
}

static bool try_cholesky(DirectSolver *direct, Arena *arena, bool *is_reliable, Error *err)
{
    const TriangularFactor *factor = &direct->factor;
    TRY(factor_gram(direct->gram, direct->unknowns, direct->order, direct->omitted,
                    1 / MAX_CHOLESKY_VIF, arena, &direct->factor, err));
    TRY(assess_factor(direct, is_reliable, err));
    for (size_t k = factor->rank; k < factor->order && *is_reliable; k++) {
        if (direct->omitted[factor->pivots[k]])
            continue;
        /* A penalty, though lost in the Gram matrix, still tells the columns apart. */
        if (direct->problem->sqrt_alpha > 0)
            *is_reliable = false;
        else
            TRY(find_null_vector(direct, factor->pivots[k], is_reliable, err));
    }
    return true;
}

static bool use_qr(DirectSolver *direct, Arena *arena, Error *err)
{
    const TriangularFactor *factor = &direct->factor;
    double *triangle;
    bool unused;
    TRY(ARENA_NEW(arena, triangle, direct->unknowns * direct->unknowns, err));
    TRY(chunked_qr(direct->problem, triangle, err));
    TRY(factor_triangle(triangle, direct->unknowns, direct->norms, RANK_TOLERANCE, arena,
                        &direct->factor, err));
    TRY(assess_factor(direct, &unused, err));
    for (size_t k = factor->rank; k < factor->order; k++)
        if (!direct->omitted[factor->pivots[k]])
            TRY(find_null_vector(direct, factor->pivots[k], &unused, err));
    return true;
}

/* The variance of a'v is s^2 a'(B'B)^-1 a, where s^2 is the residual variance. */
static void find_standard_errors(const DirectSolver *direct, double squares,
                                 double *standard_errors)
{
    const LeastSquares *problem = direct->problem;
    size_t ones = design_ones(&problem->design);
    double freedom = problem->size - (double)direct->factor.rank;
    if (problem->sqrt_alpha > 0 || freedom <= 0)
        return;

    double variance = squares / freedom;
    for (size_t j = 0; j < direct->unknowns; j++)
        direct->step[j] = intercept_per_weight(problem, j);
    double intercept_inverse = factor_solve(&direct->factor, direct->step);
    for (size_t j = 0; j < direct->unknowns; j++)
        if (!direct->omitted[j] && is_identified(problem, &direct->null, j))
            standard_errors[j] =
                sqrt(variance * (j == ones ? intercept_inverse : direct->inverse_diagonal[j]));
}

bool solve_directly(const LeastSquares *problem, LeastSquaresSolution out, Error *err)
{
    g_auto(Arena) arena = {0};
    DirectSolver direct = {.problem = problem};
    bool is_reliable;
    TRY(direct_start(&direct, &arena, err));
    if (problem->sqrt_alpha == 0)
        omit_reference_levels(&direct);
    TRY(try_cholesky(&direct, &arena, &is_reliable, err));
    if (!is_reliable)
        TRY(use_qr(&direct, &arena, err));

    /* In a close fit, the residual sum of squares is a small difference of large sums. */
    size_t target = design_target(&problem->design);
    double squares = regress(&direct, target, out.weights);
    if (direct.max_vif > MAX_UNREFINED_VIF || squares < 1e-4 * sum_of_squares(&direct, target) ||
        problem->design.x.rows * direct.order <= ALWAYS_REFINED_CELLS)
        TRY(refine(&direct, out.weights, &squares, err));

    TRY(minimise_norm(problem, &direct.null, out.weights, err));
    find_standard_errors(&direct, squares, out.standard_errors);
    warn_if_collinear(problem, &direct.null);
    return true;
}

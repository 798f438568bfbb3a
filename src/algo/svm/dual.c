/* Solves the dual by continuation in C. With a large C, or large columns, a variable has a very
 * long way to go to its bound, but the set of variables that end there changes little with C. So
 * such a problem is first solved in a smaller box (lower and upper bounds), and then the box and
 * the solution are scaled up together. If the work or the precision runs out on the way, the result
 * is the optimum for a smaller C, which is a far better model than an unfinished solution for this
 * one.
 *
 * For a linear kernel on many rows that is too slow. So if the box will have to grow, the
 * interior-point method is tried first. */
#include "dual.h"

#include "decompose.h"
#include "descent.h"
#include "interior.h"
#include "working_set.h"

#include "fitd/base/pool.h"

#include <float.h>

/* The largest product of C and a typical kernel value that is solved directly. */
static const double MAX_DIRECT_SCALE = 1024;

/* A box may grow once it is solved this well, even if the tolerance is tighter. */
static const double USABLE_GAP = 1e-3;

/* The box grows by this power of two, which rounds nothing. */
enum { GROWTH_BITS = 3 };

/* The allowance comes to a few seconds for a small problem, and to dozens of passes over the kernel
 * matrix for a large one. */
static double work_allowed(const Dual *dual)
{
    double count = (double)dual->rows.count;
    return 1e9 + 2e8 * sqrt(count) + (dual_is_linear(dual) ? 0 : 50 * count * count);
}

static int growths_needed(const Dual *dual)
{
    double widest = 0;
    for (size_t v = 0; v < dual->rows.count; v++)
        widest = MAX(widest, MAX(dual->upper[v], -dual->lower[v]));
    double excess = log2(widest) + log2(dual->space->typical / MAX_DIRECT_SCALE);
    return excess > 0 ? (int)ceil(excess / GROWTH_BITS) : 0;
}

static void shrink_box(const Dual *dual, int growths, Dual *stage)
{
    for (size_t v = 0; v < dual->rows.count; v++) {
        stage->lower[v] = ldexp(dual->lower[v], -GROWTH_BITS * growths);
        stage->upper[v] = ldexp(dual->upper[v], -GROWTH_BITS * growths);
    }
}

/* Returns whether any coefficient is at a bound other than 0. If none is, the solution holds for
 * any larger box too. */
static bool touches_box(const Dual *dual, const double *coefficients)
{
    for (size_t v = 0; v < dual->rows.count; v++)
        if (coefficients[v] != 0 &&
            (coefficients[v] == dual->lower[v] || coefficients[v] == dual->upper[v]))
            return true;
    return false;
}

/* Estimates the rounding error in K b. The linear kernel can sum its terms in double-double, which
 * leaves only the rounding of a single coefficient. */
static double rounding_error(const Dual *dual, const double *coefficients)
{
    PivotSums sums = dense_kernels()->pivot_sums(coefficients, dual->rows.count, 0);
    double size = dual_is_linear(dual) ? fmax(-sums.min, sums.max) : sqrt(sums.squares);
    return DBL_EPSILON * dual->space->typical * size;
}

static bool solution_new(size_t count, Arena *arena, DualSolution *out, Error *err)
{
    *out = (DualSolution){0};
    return ARENA_NEW(arena, out->coefficients, count, err) &&
           ARENA_NEW(arena, out->residuals, count, err);
}

bool dual_solve(const Dual *dual, Progress progress, Arena *arena, DualSolution *out, Error *err)
{
    size_t count = dual->rows.count;
    int growths = growths_needed(dual), growths_left = growths;
    double work_left = work_allowed(dual), stage_fraction = 1.0 / (growths + 1);
    Dual stage = *dual;
    DualSolution best, next;
    TRY(solution_new(count, arena, &best, err) && solution_new(count, arena, &next, err));
    TRY(ARENA_NEW(arena, stage.lower, count, err) && ARENA_NEW(arena, stage.upper, count, err));

    shrink_box(dual, growths_left, &stage);
    if (dual_is_linear(dual) && count > MAX_WHOLE_PROBLEM) {
        TRY(coordinate_descent(&stage, progress, best.coefficients, err));
        if (growths > 0 && touches_box(&stage, best.coefficients) &&
            interior_point_suits(count, dual->space->points.width))
            TRY(interior_point(dual, progress, arena, &best, err));
    }
    if (best.converged) {
        *out = best;
        return true;
    }
    TRY(decompose(&stage, progress_part(progress, 0, stage_fraction), &work_left, &best, err));
    double usable = fmax(dual->tolerance, USABLE_GAP);
    while (best.gap < usable && growths_left > 0 && touches_box(&stage, best.coefficients)) {
        shrink_box(dual, --growths_left, &stage);
        for (size_t v = 0; v < count; v++)
            next.coefficients[v] = ldexp(best.coefficients[v], GROWTH_BITS);
        Progress part = progress_part(progress, 1 - (growths_left + 1) * stage_fraction,
                                      1 - growths_left * stage_fraction);
        best.converged = false;
        if (!(rounding_error(dual, next.coefficients) < usable))
            break;
        TRY(decompose(&stage, part, &work_left, &next, err));
        if (!(next.gap < usable))
            break;
        DualSolution swap = best;
        best = next;
        next = swap;
    }
    *out = best;
    return true;
}

size_t dual_bytes(size_t variables, size_t width)
{
    /* These cover the solver's state, the cache's index, and the lists and arenas of every depth of
     * shrinking. */
    enum { EACH_VARIABLE = 136, ARENAS = 512 << 10 };
    size_t set = round_up_to_panels(MIN(variables, MAX_WHOLE_PROBLEM));
    size_t doubles = set * (set + 8) + parallel_lanes() * panel_doubles(width) + 2 * width;
    return ARENAS + variables * EACH_VARIABLE + doubles * sizeof(double);
}

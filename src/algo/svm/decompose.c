/* Decomposition with shrinking (Joachims, 1999), as in LIBSVM. The solver stops when
 *
 *     gap = max over i of (r[i] + rise[i]) - min over j of (r[j] + fall[j]) < tolerance,
 *
 * which is LIBSVM's m(alpha) - M(alpha). Each round optimises a working set, and then updates the
 * residuals of the active variables. When enough of those look fixed at a bound, they are shrunk:
 * the others are solved recursively as a smaller problem, and the residuals of the shrunk variables
 * are updated only once, from the net change. */
#include "decompose.h"

#include "matrix.h"
#include "working_set.h"

#include <float.h>

/* A working set, and a shrunk problem, are solved until this fraction of the gap is left. */
static const double ROUND_GAP_FRACTION = 0.2, SHRUNK_GAP_FRACTION = 0.01;

/* Shrinking is worth its cost once it keeps no more than this fraction of the variables. */
static const double MAX_UNSHRUNK_FRACTION = 0.7;

typedef struct {
    const Dual *dual;
    Progress progress;
    DualVariables variables;
    KernelMatrix matrix;
    WorkingSet set;
    RowCache cache;
    double work_left, first_gap;
    double total_movement; /* the sum of all |changes|, which bounds the residuals' rounding */
    double largest_term;   /* about the most that a coefficient has added to a residual */
} Decomposition;

/* The largest gain from raising a variable, and the smallest cost of lowering one. */
typedef struct {
    double max_gain, min_cost;
} KktExtremes;

static void assign(Decomposition *solver, size_t variable, double value)
{
    solver->variables.coefficients[variable] = value;
    solver->variables.rise[variable] = rise_offset(solver->dual, variable, value);
    solver->variables.fall[variable] = fall_offset(solver->dual, variable, value);
}

static KktExtremes extremes_of(const DualVariables *variables, Subset active)
{
    KktExtremes extremes = {-INFINITY, INFINITY};
    for (size_t i = 0; i < active.count; i++) {
        size_t v = active.items[i];
        extremes.max_gain = MAX(variables->residuals[v] + variables->rise[v], extremes.max_gain);
        extremes.min_cost = MIN(variables->residuals[v] + variables->fall[v], extremes.min_cost);
    }
    return extremes;
}

/* A variable can be shrunk if it belongs to no pair that could improve the objective. */
static bool can_shrink(const DualVariables *variables, size_t v, KktExtremes extremes)
{
    return (variables->residuals[v] + variables->rise[v] < extremes.min_cost) &
           (variables->residuals[v] + variables->fall[v] > extremes.max_gain);
}

static size_t count_unshrinkable(const DualVariables *variables, Subset active,
                                 KktExtremes extremes)
{
    size_t count = 0;
    for (size_t i = 0; i < active.count; i++)
        count += !can_shrink(variables, active.items[i], extremes);
    return count;
}

static bool update_residuals(Decomposition *solver, CoefficientDeltas deltas, Subset targets,
                             Error *err)
{
    for (size_t m = 0; m < deltas.variables.count; m++)
        solver->total_movement += fabs(deltas.amounts[m]);
    size_t kernel_work = dual_is_linear(solver->dual) ? 0 : deltas.variables.count;
    solver->work_left -= (double)(targets.count * (kernel_work + 32));
    return matrix_apply(&solver->matrix, deltas, targets, solver->variables.residuals, err);
}

static bool run_round(Decomposition *solver, Subset active, double tolerance, Error *err)
{
    WorkingSet *set = &solver->set;
    working_set_choose(set, &solver->variables, active);
    TRY(matrix_block(&solver->matrix, (Subset){set->members, set->count}, set->block, err));
    size_t work = working_set_optimise(set, solver->dual, &solver->variables, tolerance);
    solver->work_left -= (double)(work + set->count * set->count);

    uint32_t moved[MAX_WHOLE_PROBLEM];
    double amounts[MAX_WHOLE_PROBLEM];
    CachedRow rows[MAX_WHOLE_PROBLEM];
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        double amount = set->values[i] - solver->variables.coefficients[set->members[i]];
        if (amount == 0)
            continue;
        moved[count] = set->members[i];
        amounts[count++] = amount;
        assign(solver, set->members[i], set->values[i]);
        double kernel_size = MAX(set->smo_variables.diagonal[i], solver->dual->space->typical);
        solver->largest_term = MAX(solver->largest_term, fabs(set->values[i]) * kernel_size);
    }
    cache_fetch(&solver->cache, (Subset){moved, count}, rows);
    return update_residuals(solver, (CoefficientDeltas){{moved, count}, amounts, rows}, active,
                            err);
}

/* Lists the candidates whose coefficients differ from `before`, and overwrites `before` with the
 * differences. The list is written to `buffer`, which may be the candidates' own array. */
static CoefficientDeltas deltas_since(const DualVariables *variables, Subset candidates,
                                      double *before, uint32_t *buffer)
{
    size_t count = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        buffer[count] = candidates.items[i];
        before[count] = variables->coefficients[candidates.items[i]] - before[i];
        count += before[count] != 0;
    }
    return (CoefficientDeltas){{buffer, count}, before, NULL};
}

static void change_active(Decomposition *solver, Subset active)
{
    solver->set.count = 0;
    cache_reset(&solver->cache, active.count);
}

static bool optimise(Decomposition *solver, Subset active, double tolerance, Error *err);

static bool optimise_shrunk(Decomposition *solver, Subset active, KktExtremes extremes,
                            size_t n_kept, double tolerance, Error *err)
{
    g_auto(Arena) arena = {0};
    const DualVariables *variables = &solver->variables;
    uint32_t *partitioned;
    double *before;
    TRY(ARENA_NEW(&arena, partitioned, active.count, err) &&
        ARENA_NEW(&arena, before, n_kept, err));
    size_t next[] = {0, n_kept};
    for (size_t i = 0; i < active.count; i++)
        partitioned[next[can_shrink(variables, active.items[i], extremes)]++] = active.items[i];
    Subset kept = {partitioned, n_kept}, shrunk = {partitioned + n_kept, active.count - n_kept};
    for (size_t i = 0; i < kept.count; i++)
        before[i] = variables->coefficients[kept.items[i]];

    TRY(optimise(solver, kept, tolerance, err));
    change_active(solver, active);
    return update_residuals(solver, deltas_since(variables, kept, before, partitioned), shrunk,
                            err);
}

/* The gap closes at a roughly steady rate, on a logarithmic scale. */
static bool report_progress(const Decomposition *solver, Subset active, double gap, Error *err)
{
    enum { STEPS = 1000 };
    double done = log(solver->first_gap / gap) / log(solver->first_gap / solver->dual->tolerance);
    double active_fraction = (double)active.count / (double)solver->dual->rows.count;
    return progress_step(solver->progress,
                         (size_t)(STEPS * active_fraction * fmin(fmax(done, 0), 1)), STEPS, err);
}

/* Returns the smallest gap worth trying for. A smaller one is rounding error in the residuals, or
 * needs steps too small to change the coefficients. */
static double rounding_gap(const Decomposition *solver, KktExtremes extremes)
{
    return 4 * DBL_EPSILON *
           (fabs(extremes.max_gain) + solver->dual->epsilon + solver->largest_term);
}

static bool optimise(Decomposition *solver, Subset active, double tolerance, Error *err)
{
    change_active(solver, active);
    while (solver->work_left > 0) {
        KktExtremes extremes = extremes_of(&solver->variables, active);
        double gap = extremes.max_gain - extremes.min_cost;
        double goal = fmax(tolerance, rounding_gap(solver, extremes));
        if (!(gap >= goal) || isinf(gap))
            break;
        solver->first_gap = fmax(solver->first_gap, gap);
        TRY(report_progress(solver, active, gap, err));

        size_t n_kept = count_unshrinkable(&solver->variables, active, extremes);
        if ((double)n_kept <= MAX_UNSHRUNK_FRACTION * (double)active.count) {
            TRY(optimise_shrunk(solver, active, extremes, n_kept,
                                fmax(tolerance, SHRUNK_GAP_FRACTION * gap), err));
        } else {
            /* Aiming a little past the goal keeps rounding error from costing one more round. */
            double reduction =
                active.count > MAX_WHOLE_PROBLEM ? ROUND_GAP_FRACTION : SHRUNK_GAP_FRACTION;
            TRY(run_round(solver, active, fmax(0.9 * goal, reduction * gap), err));
        }
    }
    return true;
}

static bool recompute_residuals(Decomposition *solver, Subset all, Error *err)
{
    g_auto(Arena) arena = {0};
    DualVariables *variables = &solver->variables;
    double *zeros;
    uint32_t *buffer;
    TRY(ARENA_NEW(&arena, zeros, all.count, err) && ARENA_NEW(&arena, buffer, all.count, err));
    memcpy(variables->residuals, solver->dual->targets, all.count * sizeof(double));
    return update_residuals(solver, deltas_since(variables, all, zeros, buffer), all, err);
}

static bool solve(Decomposition *solver, Subset all, Error *err)
{
    const Dual *dual = solver->dual;
    for (size_t v = 0; v < all.count; v++)
        assign(solver, v, solver->variables.coefficients[v]);
    TRY(recompute_residuals(solver, all, err) && optimise(solver, all, dual->tolerance, err));

    /* Where the residuals may have drifted, convergence is judged on fresh ones. */
    if (DBL_EPSILON * dual->space->bound * solver->total_movement < dual->tolerance / 100)
        return true;
    solver->matrix.ill_conditioned = true;
    return recompute_residuals(solver, all, err) &&
           optimise(solver, all, dual->tolerance / 2, err) && recompute_residuals(solver, all, err);
}

/* The intercept is the mean of residual + offset over the free variables. If none is free, it is
 * the middle of the range that the KKT conditions allow. */
static double intercept_of(const DualVariables *variables, size_t count, KktExtremes extremes)
{
    double sum = 0, n_free = 0;
    for (size_t v = 0; v < count; v++) {
        if (is_free(variables, v)) {
            sum += variables->residuals[v] + variables->rise[v];
            n_free++;
        }
    }
    if (n_free > 0)
        return sum / n_free;
    if (isfinite(extremes.max_gain) && isfinite(extremes.min_cost))
        return extremes.max_gain / 2 + extremes.min_cost / 2;
    return isfinite(extremes.max_gain)   ? extremes.max_gain
           : isfinite(extremes.min_cost) ? extremes.min_cost
                                         : 0;
}

bool decompose(const Dual *dual, Progress progress, double *work_left, DualSolution *solution,
               Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t count = dual->rows.count;
    Decomposition solver = {.dual = dual, .progress = progress, .work_left = *work_left};
    DualVariables *variables = &solver.variables;
    Subset all;
    variables->coefficients = solution->coefficients;
    variables->residuals = solution->residuals;
    TRY(ARENA_NEW(&scratch, variables->rise, count, err));
    TRY(ARENA_NEW(&scratch, variables->fall, count, err));
    TRY(subset_of_all(count, &scratch, &all, err));
    TRY(matrix_new(dual, progress, &scratch, &solver.matrix, err));
    TRY(working_set_new(count, &scratch, &solver.set, err));
    if (!dual_is_linear(dual))
        solver.cache = cache_new(count, dual->cache_bytes, &scratch);

    TRY(solve(&solver, all, err));
    for (size_t v = 0; v < count; v++)
        if (!isfinite(variables->residuals[v]))
            return fail_kernel_overflow(err);
    KktExtremes extremes = extremes_of(variables, all);
    solution->intercept = intercept_of(variables, count, extremes);
    solution->gap = extremes.max_gain - extremes.min_cost;
    solution->converged = solution->gap < dual->tolerance;
    solution->ill_conditioned = solver.matrix.ill_conditioned;
    *work_left = solver.work_left;
    return true;
}

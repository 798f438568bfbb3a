#include "machine.h"

#include "fitd/math/rng.h"

#include <float.h>

enum { FOLDS = 5 };

static bool allocate(Dual *dual, size_t count, Arena *arena, Error *err)
{
    return ARENA_NEW(arena, dual->targets, count, err) &&
           ARENA_NEW(arena, dual->lower, count, err) && ARENA_NEW(arena, dual->upper, count, err);
}

static double bound_of(const Dual *dual, double C, uint32_t row)
{
    return fmin(C * weight_or_one(dual->row_weights, row), DBL_MAX);
}

bool dual_for_classes(Dual *dual, ClassRows first, ClassRows second, Arena *arena, Error *err)
{
    size_t n_first = first.rows.count, count = n_first + second.rows.count;
    uint32_t *rows;
    TRY(allocate(dual, count, arena, err) && ARENA_NEW(arena, rows, count, err));
    for (size_t v = 0; v < n_first; v++) {
        rows[v] = first.rows.items[v];
        dual->targets[v] = -1;
        dual->lower[v] = -bound_of(dual, first.C, rows[v]);
    }
    for (size_t v = n_first; v < count; v++) {
        rows[v] = second.rows.items[v - n_first];
        dual->targets[v] = 1;
        dual->upper[v] = bound_of(dual, second.C, rows[v]);
    }
    dual->rows = (Subset){rows, count};
    dual->epsilon = 0;
    return true;
}

bool dual_for_regression(Dual *dual, ClassRows all, const double *targets, Affine target_map,
                         Arena *arena, Error *err)
{
    TRY(allocate(dual, all.rows.count, arena, err));
    for (size_t v = 0; v < all.rows.count; v++) {
        dual->targets[v] = affine_apply(target_map, targets[all.rows.items[v]]);
        dual->upper[v] = bound_of(dual, all.C, all.rows.items[v]);
        dual->lower[v] = -dual->upper[v];
    }
    dual->rows = all.rows;
    return true;
}

static double predict_options_of(const Dual *dual, const DualSolution *solution, size_t variable)
{
    return dual->targets[variable] - solution->residuals[variable] + solution->intercept;
}

/* Holds out every FOLDS-th variable of `order` by fixing it at 0, solves for the rest, and sets the
 * decision values of the held-out variables. */
static bool predict_fold(const Dual *dual, const uint32_t *order, size_t fold, Progress progress,
                         double *decisions, bool *converged, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = dual->rows.count;
    Dual rest = *dual;
    DualSolution solution;
    TRY(ARENA_NEW(&arena, rest.lower, count, err) && ARENA_NEW(&arena, rest.upper, count, err));
    for (size_t i = 0; i < count; i++) {
        if (i % FOLDS != fold) {
            rest.lower[order[i]] = dual->lower[order[i]];
            rest.upper[order[i]] = dual->upper[order[i]];
        }
    }
    TRY(dual_solve(&rest, progress, &arena, &solution, err));
    for (size_t i = fold; i < count; i += FOLDS)
        decisions[order[i]] = predict_options_of(dual, &solution, order[i]);
    *converged &= solution.converged;
    return true;
}

bool platt_calibrate(const Dual *dual, DualSolution *solution, Progress progress, Sigmoid *out,
                     Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = dual->rows.count, n_first = 0;
    double *decisions;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, decisions, count, err) && ARENA_NEW(&arena, order, count, err));
    for (size_t v = 0; v < count; v++) {
        order[v] = (uint32_t)v;
        n_first += dual->targets[v] < 0;
        decisions[v] = predict_options_of(dual, solution, v);
    }

    /* If a class is too small to appear in every fold, the decision values from training are used
     * instead. */
    if (MIN(n_first, count - n_first) >= FOLDS) {
        Rng rng = rng_stream(dual->seed, 1);
        rng_shuffle(&rng, order, n_first);
        rng_shuffle(&rng, order + n_first, count - n_first);
        for (size_t fold = 0; fold < FOLDS; fold++) {
            Progress part = progress_part(progress, (double)fold / FOLDS, (fold + 1.0) / FOLDS);
            TRY(predict_fold(dual, order, fold, part, decisions, &solution->converged, err));
        }
    }
    double *weights = NULL;
    if (dual->row_weights)
        TRY(weights = arena_gather(&arena, dual->row_weights, sizeof *weights, dual->rows.items,
                                   count, err));
    *out = sigmoid_fit(decisions, dual->targets, weights, count);
    return true;
}

size_t machine_bytes(size_t rows, size_t width)
{
    return dual_bytes(rows, width) + 14 * rows * sizeof(double);
}

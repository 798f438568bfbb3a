#include "machine.h"

#include "fitd/math/rng.h"

enum { FOLDS = 5 };

static bool allocate(Dual *dual, size_t count, Arena *arena, Error *err)
{
    return ARENA_NEW(arena, dual->targets, count, err) &&
           ARENA_NEW(arena, dual->lower, count, err) && ARENA_NEW(arena, dual->upper, count, err);
}

bool pose_classes(Dual *dual, Side first, Side second, Arena *arena, Error *err)
{
    size_t firsts = first.rows.count, count = firsts + second.rows.count;
    uint32_t *rows;
    TRY(allocate(dual, count, arena, err) && ARENA_NEW(arena, rows, count, err));
    for (size_t v = 0; v < firsts; v++) {
        rows[v] = first.rows.items[v];
        dual->targets[v] = -1;
        dual->lower[v] = -first.C;
    }
    for (size_t v = firsts; v < count; v++) {
        rows[v] = second.rows.items[v - firsts];
        dual->targets[v] = 1;
        dual->upper[v] = second.C;
    }
    dual->rows = (Subset){rows, count};
    dual->epsilon = 0;
    return true;
}

bool pose_regression(Dual *dual, Side all, const double *targets, Affine target_map, Arena *arena,
                     Error *err)
{
    TRY(allocate(dual, all.rows.count, arena, err));
    for (size_t v = 0; v < all.rows.count; v++) {
        dual->targets[v] = affine_apply(target_map, targets[all.rows.items[v]]);
        dual->lower[v] = -all.C;
        dual->upper[v] = all.C;
    }
    dual->rows = all.rows;
    return true;
}

static double decision_of(const Dual *dual, const Solution *solution, size_t variable)
{
    return dual->targets[variable] - solution->residuals[variable] + solution->intercept;
}

/* Solves without every FOLDS-th variable of `order`, and sets the decisions of those. */
static bool decide_fold(const Dual *dual, const uint32_t *order, size_t fold, Progress progress,
                        double *decisions, bool *converged, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = dual->rows.count;
    Dual rest = *dual;
    Solution solution;
    TRY(ARENA_NEW(&arena, rest.lower, count, err) && ARENA_NEW(&arena, rest.upper, count, err));
    for (size_t i = 0; i < count; i++) {
        if (i % FOLDS != fold) {
            rest.lower[order[i]] = dual->lower[order[i]];
            rest.upper[order[i]] = dual->upper[order[i]];
        }
    }
    TRY(dual_solve(&rest, progress, &arena, &solution, err));
    for (size_t i = fold; i < count; i += FOLDS)
        decisions[order[i]] = decision_of(dual, &solution, order[i]);
    *converged &= solution.converged;
    return true;
}

bool calibrate(const Dual *dual, Solution *solution, Progress progress, Sigmoid *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = dual->rows.count, firsts = 0;
    double *decisions;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, decisions, count, err) && ARENA_NEW(&arena, order, count, err));
    for (size_t v = 0; v < count; v++) {
        order[v] = (uint32_t)v;
        firsts += dual->targets[v] < 0;
        decisions[v] = decision_of(dual, solution, v);
    }

    /* A class too small to reach every fold leaves the machine's own decisions to stand in. */
    if (MIN(firsts, count - firsts) >= FOLDS) {
        Rng rng = rng_stream(dual->seed, 1);
        rng_shuffle(&rng, order, firsts);
        rng_shuffle(&rng, order + firsts, count - firsts);
        for (size_t fold = 0; fold < FOLDS; fold++) {
            Progress part = progress_part(progress, (double)fold / FOLDS, (fold + 1.0) / FOLDS);
            TRY(decide_fold(dual, order, fold, part, decisions, &solution->converged, err));
        }
    }
    *out = sigmoid_fit(decisions, dual->targets, count);
    return true;
}

size_t machine_bytes(size_t rows, size_t width)
{
    return dual_bytes(rows, width) + 13 * rows * sizeof(double);
}

/* The one problem behind classification and regression, in signed coefficients b:
 *
 *     minimise  b'K b / 2 - t'b + epsilon |b|_1   where  sum b = 0  and  lower <= b <= upper.
 *
 * To classify, t is +1 or -1, epsilon is 0, and b lies between 0 and t C (Cortes and Vapnik, 1995).
 * For regression, t is the target and b lies between -C and C (Smola and Schoelkopf, 2004). The
 * fitted function is K b + intercept, and the residuals are r = t - K b. */
#pragma once

#include "fitd/algo/kernel.h"

typedef struct {
    const KernelSpace *space;
    Subset rows; /* the training row of each variable */
    double *targets, *lower, *upper;
    double epsilon, tolerance;
    size_t cache_bytes; /* affects only the speed */
    uint64_t seed;
    const double *row_weights; /* by training row, or NULL; each multiplies its row's C */
} Dual;

typedef struct {
    double *coefficients, *residuals;
    double *weights; /* X'b for a linear kernel, if the solver has it more exactly than that sum */
    double intercept;
    double gap; /* the KKT violation: the largest gain minus the smallest cost */
    bool converged;
    /* Set if the terms of K b are so large that their rounding nears the tolerance. */
    bool ill_conditioned;
} DualSolution;

static inline bool dual_is_linear(const Dual *dual)
{
    return dual->space->kernel.kind == KERNEL_LINEAR;
}

/* At the optimum, no variable gains more by rising than another costs to lower: these are the KKT
 * conditions. The gain or cost for each unit of movement is the residual plus one of these offsets,
 * which is infinite if a bound forbids the move. */
static inline double rise_offset(const Dual *dual, size_t variable, double value)
{
    return value >= dual->upper[variable] ? -INFINITY : value >= 0 ? -dual->epsilon : dual->epsilon;
}

static inline double fall_offset(const Dual *dual, size_t variable, double value)
{
    return value <= dual->lower[variable] ? INFINITY : value <= 0 ? dual->epsilon : -dual->epsilon;
}

/* These return the value at which a moving variable's offset changes: a bound, or 0. */
static inline double rise_limit(const Dual *dual, size_t variable, double value)
{
    return value < 0 && dual->epsilon > 0 ? 0 : dual->upper[variable];
}

static inline double fall_limit(const Dual *dual, size_t variable, double value)
{
    return value > 0 && dual->epsilon > 0 ? 0 : dual->lower[variable];
}

/* Stops when the gap is under the tolerance, or when the precision or its allowance of work runs
 * out. A variable whose bounds are both 0 takes no part, but gets its residual. */
bool dual_solve(const Dual *dual, Progress progress, Arena *arena, DualSolution *out, Error *err);

/* Returns the most memory that solving takes, including the result but not the cache. */
size_t dual_bytes(size_t variables, size_t width);

/* The few variables that one round of the solver moves, and their block of the kernel matrix. */
#pragma once

#include "dual.h"

#include "fitd/math/smo.h"

/* The size of a working set, and of the largest problem that is taken whole instead. */
enum { WORKING_SET = 512, WHOLE_PROBLEM = 1024 };

/* Work is counted in visits to a variable or a kernel value. This is a step's overhead. */
enum { STEP_WORK = 100 };

/* What rounding would leave of the way to a bound must not pass for a free variable. */
#define PAST_ROUNDING (1 + 1e-13)

/* The state of every variable. `rise` and `fall` are the offsets of dual.h. */
typedef struct {
    double *coefficients, *residuals, *rise, *fall;
} Variables;

/* Whether it can move both ways at the same price, which is then the intercept's estimate. */
static inline bool is_free(const Variables *variables, size_t variable)
{
    return variables->rise[variable] == variables->fall[variable];
}

typedef struct {
    size_t count;
    uint32_t *members;
    double *values; /* where the members end up */
    double *block;
    SmoVariables scan;
    bool *taken; /* for each variable; all false between calls */
} WorkingSet;

bool working_set_new(size_t variables, Arena *arena, WorkingSet *out, Error *err);

/* Chooses among `active`, which must hold all the present members. */
void working_set_choose(WorkingSet *set, const Variables *variables, Subset active);

/* Gives a member a new value, leaving the residuals to the caller. */
void working_set_place(WorkingSet *set, const Dual *dual, size_t member, double value);

/* Given the block, sets `values` to bring the members' own gap below `tolerance`, or as near as a
 * bounded amount of work can. Returns the work done. */
size_t working_set_optimise(WorkingSet *set, const Dual *dual, const Variables *variables,
                            double tolerance);

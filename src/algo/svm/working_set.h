/* The few variables that one round of the solver moves, and their block of the kernel matrix. */
#pragma once

#include "dual.h"

#include "fitd/math/smo.h"

/* A problem of at most MAX_WHOLE_PROBLEM variables is a single working set. A larger one uses sets
 * of WORKING_SET_SIZE. */
enum { WORKING_SET_SIZE = 512, MAX_WHOLE_PROBLEM = 1024 };

/* Work is counted in visits to a variable or a kernel value. This is a step's overhead. */
enum { STEP_WORK = 100 };

/* A step that would reach a bound if multiplied by this goes exactly to the bound. Otherwise
 * rounding could leave a variable just short of it, and looking free. */
#define BOUND_SNAP_FACTOR (1 + 1e-13)

/* The state of every variable. `rise` and `fall` are offsets: the residual plus `rise` is the gain
 * from raising a variable, and plus `fall` the cost of lowering it. The gap is the largest gain
 * minus the smallest cost. */
typedef struct {
    double *coefficients, *residuals, *rise, *fall;
} DualVariables;

/* A variable is free if its gain from rising equals its cost of falling. That value is then an
 * estimate of the intercept. */
static inline bool is_free(const DualVariables *variables, size_t variable)
{
    return variables->rise[variable] == variables->fall[variable];
}

typedef struct {
    size_t count;
    uint32_t *members;
    double *values; /* the members' new coefficients */
    double *block;  /* the members' kernel matrix, with rows padded by round_up_to_panels */
    SmoVariables smo_variables;
    bool *is_member; /* for each variable; all false between calls */
} WorkingSet;

bool working_set_new(size_t variables, Arena *arena, WorkingSet *out, Error *err);

/* Chooses the next members from `active`, the variables that shrinking has kept. It must include
 * all the present members. */
void working_set_choose(WorkingSet *set, const DualVariables *variables, Subset active);

/* Gives a member a new value, leaving the residuals to the caller. */
void working_set_assign(WorkingSet *set, const Dual *dual, size_t member, double value);

/* Sets `values` so that the gap among the members is below `tolerance`, or as near as a bounded
 * amount of work can bring it. `block` must be filled in first. Returns the work done. */
size_t working_set_optimise(WorkingSet *set, const Dual *dual, const DualVariables *variables,
                            double tolerance);

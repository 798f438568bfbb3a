/* Solves the dual problem by decomposition: a few variables at a time, with the others fixed. */
#pragma once

#include "dual.h"

/* Starts from the feasible coefficients in `solution`, and fills in all its members. It subtracts
 * the work that it does from `work_left`, and stops early if that runs out. */
bool decompose(const Dual *dual, Progress progress, double *work_left, DualSolution *solution,
               Error *err);

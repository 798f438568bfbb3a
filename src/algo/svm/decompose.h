#pragma once

#include "dual.h"

/* Solves from the feasible coefficients that `solution` holds, and sets the rest of it. It stops
 * early when the work left, from which it deducts its own, runs out. */
bool decompose(const Dual *dual, Progress progress, double *work_left, Solution *solution,
               Error *err);

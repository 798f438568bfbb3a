/* Dual coordinate descent, which gives the linear kernel a fast warm start. */
#pragma once

#include "dual.h"

/* Moves coefficients that are all 0 to a feasible point near the optimum. */
bool coordinate_descent(const Dual *dual, Progress progress, double *coefficients, Error *err);

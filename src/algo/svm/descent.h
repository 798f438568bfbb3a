#pragma once

#include "dual.h"

/* For the linear kernel: moves coefficients that are all 0 to a feasible point near the optimum. */
bool descend(const Dual *dual, Progress progress, double *coefficients, Error *err);

/* Solves the dual of a linear kernel by an interior-point method. Its few dozen steps do not depend
 * on the columns' sizes, but each factors a matrix as wide as the points. */
#pragma once

#include "dual.h"

/* Returns whether points of this width are narrow enough. */
bool interior_point_suits(size_t variables, size_t width);

/* If it reaches the optimum, it sets `converged` and all other members of `solution`, whose
 * coefficients and residuals the caller allocates. Otherwise it changes nothing. */
bool interior_point(const Dual *dual, Progress progress, Arena *arena, DualSolution *solution,
                    Error *err);

size_t interior_point_bytes(size_t variables, size_t width);

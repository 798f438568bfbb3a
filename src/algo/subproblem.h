/* A supervised problem on a sample of its rows, for estimating the cost of the whole. */
#pragma once

#include "fitd/algo/algorithm.h"

/* Copies at most `rows` rows, chosen by sample_evenly. The copy reports no progress and no
 * warnings. */
bool subproblem_of(const Problem *problem, size_t rows, Arena *arena, Problem *out, Error *err);

#pragma once

#include "fitd/algo/algorithm.h"

/* The same supervised problem on at most `rows` of its rows, taken evenly. It reports no progress
 * and no warnings. */
bool subproblem_of(const Problem *problem, size_t rows, Arena *arena, Problem *out, Error *err);

/* The boosting loop (Friedman, 2001). Each round grows a tree for each output on the loss's
 * derivatives, and adds a fraction of it, the learning rate, to the raw scores. */
#pragma once

#include "fitd/algo/algorithm.h"

bool boosting_plan(const Problem *problem, size_t *bytes, Error *err);
bool boosting_fit(const Problem *problem, Bundle *arrays, Error *err);

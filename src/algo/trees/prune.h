/* Minimal cost-complexity pruning. */
#pragma once

#include "training_set.h"
#include "tree.h"

/* Turns splits into leaves as `ccp_alpha` asks. Their descendants stay in the array, but are
 * unreachable. */
bool tree_prune(const TrainingSet *data, Tree *tree, Error *err);

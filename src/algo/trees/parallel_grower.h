/* Grows a single tree on all threads. */
#pragma once

#include "training_set.h"
#include "tree.h"

/* `root_scores` receives each feature's best score at the root: its decrease in impurity, or its
 * gain ratio. */
bool grow_in_parallel(TrainingSet *data, Progress progress, Tree *tree, double *root_scores,
                      Error *err);

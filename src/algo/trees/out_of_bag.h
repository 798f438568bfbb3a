/* Scores a forest on its training rows, each by the trees that were grown without it. */
#pragma once

#include "predict.h"

/* Computes accuracy or R squared over the rows that at least one tree left out. The score is NaN
 * where it is undefined. */
bool out_of_bag_score(const Problem *problem, const Ensemble *ensemble, const InBagRows *bags,
                      Progress progress, double *out, Error *err);

/* How well the clusters stand apart, from -1 to 1. */
#pragma once

#include "space.h"

#include "fitd/algo/algorithm.h"

/* Every pair of rows is measured, so a larger table is judged by a sample of this many. */
enum { SILHOUETTE_ROWS = 2000 };

size_t silhouette_bytes(const Features *x, size_t clusters);

/* NaN unless the rows fall in at least two clusters, and fewer clusters than rows. */
bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err);

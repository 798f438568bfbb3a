/* A scatter plot of the clusters: some rows and every centre, on those rows' first two principal
 * axes in the space where distance is measured. */
#pragma once

#include "centres.h"

#include "fitd/algo/algorithm.h"

size_t plot_bytes(const Features *x, size_t clusters);

/* Writes the JSON members "points", "explained_variance_ratio", "clusters" and "centers".
 * `positions` has a row for each centre, and `sizes` has the number of training rows in each
 * cluster. */
bool plot_write(const Centres *centres, const double *positions, const uint64_t *sizes,
                const Problem *problem, Writer *out, Error *err);

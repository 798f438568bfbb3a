/* What sets each cluster apart: the few columns in which its members differ most from all rows.
 *
 * It stores "trait.clusters", "trait.columns", "trait.values", "trait.overall" and "trait.effects",
 * in order of cluster and then of strength. */
#pragma once

#include "fitd/algo/algorithm.h"

typedef struct {
    size_t count;
    const uint32_t *clusters, *columns;

    /* Among the members and among all rows: the mean of a number in its own units, gaps left out,
     * or the share of rows that have a level or word. */
    const double *values, *overall;

    const double *effects; /* the standardised difference between those */
} Traits;

typedef struct {
    size_t clusters;
    const uint32_t *labels; /* of each row */
    const uint64_t *sizes;
} Membership;

size_t traits_bytes(const Layout *layout, size_t clusters);
bool traits_find(const Problem *problem, Membership membership, Bundle *arrays, Error *err);
bool traits_open(const Bundle *arrays, const Layout *layout, Traits *out, Error *err);

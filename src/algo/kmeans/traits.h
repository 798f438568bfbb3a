/* A cluster's traits: the few columns in which its members differ most from the rows as a whole.
 *
 * The stored arrays are "trait.clusters", "trait.columns", "trait.values", "trait.overall" and
 * "trait.effects", sorted by cluster and then by falling size of effect. */
#pragma once

#include "fitd/algo/algorithm.h"

typedef struct {
    size_t count;
    const uint32_t *clusters, *columns;

    /* `values` is taken over the cluster's members, and `overall` over all rows. For a number, each
     * is the mean in the column's own units, without missing values. For a level or word, each is
     * the fraction of the rows that have it. */
    const double *values, *overall;

    const double *effects; /* the effect size: the standardised difference of the two */
} Traits;

typedef struct {
    size_t clusters;
    const uint32_t *labels; /* of each row */
    const double *sizes;    /* the weight of each cluster */
} ClusterMembership;

size_t traits_bytes(const Layout *layout, size_t clusters);
bool traits_find(const Problem *problem, ClusterMembership membership, Bundle *arrays, Error *err);
bool traits_open(const Bundle *arrays, const Layout *layout, Traits *out, Error *err);

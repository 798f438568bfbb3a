/* Chooses the number of clusters, k. Each k from 2 up is fitted, and the one with the best
 * silhouette is chosen.
 *
 * The stored arrays "candidate.clusters", "candidate.costs" and "candidate.silhouettes" have an
 * entry for each k. An undefined silhouette is stored as -2. */
#pragma once

#include "restarts.h"

/* For both functions, `settings->clusters` is the largest k to try. */
bool choose_k_plan(const KMeansSettings *settings, const Features *x, size_t *bytes, Error *err);
bool choose_k(const KMeansSettings *settings, const Problem *problem, Bundle *arrays,
              size_t *clusters, Error *err);

typedef struct {
    size_t count; /* 0 if the number of clusters was given */
    const uint64_t *clusters;
    const double *costs, *silhouettes;
} KCandidates;

bool candidates_open(const Bundle *arrays, KCandidates *out, Error *err);

/* Writes the JSON member "candidates", if there are any. */
void candidates_describe(const KCandidates *candidates, const MetricSpace *space, Writer *out);

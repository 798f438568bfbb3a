/* Chooses the number of clusters: each from 2 up is fitted, and the best silhouette wins.
 *
 * It stores, for each candidate, "candidate.clusters", "candidate.costs" and
 * "candidate.silhouettes", which is -2 where there is none. */
#pragma once

#include "restarts.h"

/* In both, `search->clusters` is the most to try. */
bool choice_plan(const Search *search, const Features *x, size_t *bytes, Error *err);
bool choice_make(const Search *search, const Problem *problem, Bundle *arrays, size_t *clusters,
                 Error *err);

typedef struct {
    size_t count; /* 0 if the number of clusters was given */
    const uint64_t *clusters;
    const double *costs, *silhouettes;
} Candidates;

bool candidates_open(const Bundle *arrays, Candidates *out, Error *err);

/* The member "candidates", if there are any. */
void candidates_describe(const Candidates *candidates, const Space *space, Writer *out);

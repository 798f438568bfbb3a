/* One run of k-means, from starting centres to a local optimum. */
#pragma once

#include "float_copy.h"

typedef struct {
    size_t max_iterations;
    double tolerance; /* on the centres' total squared movement in one iteration */
} LloydStopping;

/* The result of a run, with every row assigned to its nearest final centre. */
typedef struct {
    double cost;      /* the inertia */
    uint64_t *sizes;  /* one for each centre; the caller allocates it */
    uint32_t *labels; /* one for each row; the caller allocates it, or leaves it NULL */
    size_t iterations;
    bool converged;
} KMeansResult;

bool lloyd_run(const Scan *scan, const FloatCopy *float_copy, LloydStopping stopping,
               Centres *centres, KMeansResult *out, Error *err);

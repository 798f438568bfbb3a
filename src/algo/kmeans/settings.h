/* The parameters of k-means, and the settings that they give for one problem. */
#pragma once

#include "metric.h"

#include "fitd/algo/algorithm.h"

enum { MAX_CLUSTERS = 10000 };
enum { WORD_AUTO }; /* the index of "auto" among the words that n_clusters accepts */

typedef struct {
    NumberOrWord n_clusters;
    int64_t max_clusters;
    Metric metric;
    const ParamTree *init;
    int64_t n_init;
    int64_t max_iter;
    double tol;
} KMeansParams;

static inline bool n_clusters_is_auto(const KMeansParams *params)
{
    return params->n_clusters.word == WORD_AUTO;
}

typedef enum { INIT_KMEANS_PLUS_PLUS, INIT_RANDOM, INIT_GIVEN } KMeansInit;

typedef struct {
    MetricSpace space;
    size_t clusters, runs, max_iterations;
    double tolerance; /* as a fraction of the columns' mean variance */
    KMeansInit init;
    const double *init_centres; /* for INIT_GIVEN: a row for each centre */
} KMeansSettings;

/* If n_clusters is "auto", `clusters` is set to the largest number to try. */
bool kmeans_settings(const ProblemShape *shape, Arena *arena, KMeansSettings *out, Error *err);

/* The silhouette score, which measures how well the clusters are separated, from -1 to 1. It is NaN
 * unless the rows fall in at least two clusters, and in fewer clusters than there are rows. */
#pragma once

#include "centres.h"

#include "fitd/algo/algorithm.h"

/* Every pair of rows is measured, so a larger table is judged by a sample of this many. */
enum { SILHOUETTE_ROWS = 2000 };

/* How one set of centres divides the sample. */
typedef struct {
    size_t clusters;
    size_t first; /* the number of clusters in the partitions before this one */
    uint32_t *labels;
    double *sizes;  /* the weight of each cluster */
    double *widths; /* the silhouette width of each row */
    bool defined;
} SamplePartition;

/* Rows on which several partitions are scored, with each distance measured once for them all. */
typedef struct {
    const MetricSpace *space;
    const Problem *problem;
    Sample drawn;
    size_t n_partitions, n_clusters;
    SamplePartition *partitions;
} SilhouetteSample;

/* `clusters` is the total over the partitions. */
size_t silhouette_bytes(const Features *x, size_t partitions, size_t clusters);

bool silhouette_sample_init(SilhouetteSample *sample, const MetricSpace *space,
                            const Problem *problem, size_t max_partitions, Arena *arena,
                            Error *err);

/* Adds the partition that these centres give. The centres need not outlive the call. */
bool silhouette_add(SilhouetteSample *sample, const Centres *centres, Arena *arena, Error *err);

/* Computes a silhouette for each partition, in the order in which they were added. */
bool silhouette_scores(SilhouetteSample *sample, double *silhouettes, Error *err);

/* Computes the silhouette of a single set of centres. */
bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err);

/* How well the clusters stand apart, from -1 to 1. It is NaN unless the rows fall in at least two
 * clusters, and fewer clusters than rows. */
#pragma once

#include "space.h"

#include "fitd/algo/algorithm.h"

/* Every pair of rows is measured, so a larger table is judged by a sample of this many. */
enum { SILHOUETTE_ROWS = 2000 };

/* How one set of centres divides the sample. */
typedef struct {
    size_t clusters;
    size_t first; /* its first cluster's place among those of all the partitions */
    uint32_t *labels;
    size_t *sizes;
    double *widths; /* of each row */
    bool defined;
} Partition;

/* Rows that judge several partitions, with each distance measured once for them all. */
typedef struct {
    const Space *space;
    const Problem *problem;
    size_t n_rows, n_partitions, n_clusters;
    uint32_t *rows;
    Partition *partitions;
} Jury;

/* `clusters` is the total over the partitions. */
size_t silhouette_bytes(const Features *x, size_t partitions, size_t clusters);

bool jury_init(Jury *jury, const Space *space, const Problem *problem, size_t most_partitions,
               Arena *arena, Error *err);

/* The centres need not outlive the call. */
bool jury_add(Jury *jury, const Centres *centres, Arena *arena, Error *err);

/* Gives a silhouette for each partition, in the order added. */
bool jury_score(Jury *jury, double *silhouettes, Error *err);

/* The same for one set of centres. */
bool silhouette_of(const Centres *centres, const Problem *problem, double *out, Error *err);

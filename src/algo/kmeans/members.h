/* Which rows each cluster has, and so where its centre belongs: at their mean, their median, or the
 * direction of their sum. Blank rows are members of none. */
#pragma once

#include "sweep.h"

#define NO_CLUSTER UINT32_MAX

/* What one shard's rows add to each cluster. Only rows that move are added and taken away, and the
 * sums carry their rounding errors, so a row that leaves leaves no trace, however large. */
typedef struct {
    uint64_t *sizes;
    bool *changed;         /* since the centres last moved */
    double *sums, *errors; /* `width` for each cluster; Manhattan needs none */
} Tally;

typedef struct {
    const Sweep *sweep;
    size_t clusters;
    uint32_t *labels; /* of each row; NO_CLUSTER at first */
    Tally tallies[MAX_SHARDS];

    /* Scratch for medians: the rows in order of cluster, and a value for each. */
    uint32_t *grouped;
    size_t *ends;
    double *values;
} Members;

bool members_init(Members *members, const Sweep *sweep, size_t clusters, Arena *arena, Error *err);

/* Any shard may move any row, but only one thread may use a shard at a time. */
void members_move(Members *members, const Shard *shard, size_t row, const Point *point,
                  uint32_t cluster);

size_t members_size(const Members *members, size_t cluster);

/* Updates the row of `width` values of each cluster that has changed and is not empty. */
bool members_recentre(Members *members, double *centres, Error *err);

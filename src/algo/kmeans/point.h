/* A row in the units where distance is measured: imputed, scaled and, for cosine, of length 1. */
#pragma once

#include "metric.h"

#include "fitd/math/distance.h"

/* The row's levels and words are the sparse entries of `row`. */
typedef struct {
    MixedRow row;
    /* Set for a zero row: one that is all zeros, under the cosine metric. It has no direction, so
     * its distance from everything is 1. */
    bool is_zero;
} Point;

/* Returns the largest number of sparse entries that any of the rows has. */
size_t max_row_entries(const Features *x, Rows rows);

/* Allocates each of `count` points with room for any one of the rows. */
bool points_init(Point *points, size_t count, const Features *x, Rows rows, Arena *arena,
                 Error *err);

/* Loads the listed rows. Loading several at once is much faster, because their cache misses
 * overlap. */
void points_load(Point *points, const MetricSpace *space, const Features *x, const uint32_t *rows,
                 size_t count);

static inline void point_load(Point *point, const MetricSpace *space, const Features *x, size_t row)
{
    points_load(point, space, x, &(uint32_t){(uint32_t)row}, 1);
}

/* Equal points have equal hashes. */
uint64_t point_hash(const Point *point);

/* Counts the distinct points, other than zero rows. It stops on reaching `limit`, which usually
 * takes only a few rows. */
bool count_distinct(const MetricSpace *space, const Features *x, size_t limit, size_t *out,
                    Error *err);

/* The word for a point in messages to the user. */
static inline const char *space_point_noun(const MetricSpace *space)
{
    return space->metric == METRIC_COSINE ? "direction" : "row";
}

/* Scales `width` values to length 1. Returns false if they are all zero. */
bool normalise_vector(double *values, size_t width);

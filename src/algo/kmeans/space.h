/* The geometry that fitting and serving share: rows as points, and what it costs to put a point
 * with a centre. The cost is the squared distance, or for Manhattan the distance itself. Cosine
 * works on unit vectors, where 1 - cos(x, c) = |x - c|^2 / 2. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/arena.h"
#include "fitd/math/distance.h"

typedef enum { METRIC_EUCLIDEAN, METRIC_MANHATTAN, METRIC_COSINE } Metric;

typedef struct {
    Metric metric;
    size_t n_numbers, width;
    double magnifier; /* multiplies every feature: 1, unless squares would overflow or vanish */
} Space;

Space space_for(const Layout *layout, Metric metric);

/* The widest range of any column in training. */
double space_spread(const Layout *layout, double magnifier);

/* Costs as the user knows them: a distance, and a sum of costs as inertia. */
double space_distance(const Space *space, double cost);
double space_inertia(const Space *space, double costs);

/* Levels and words are its sparse entries. */
typedef struct {
    MixedRow row;
    bool blank; /* all zeros under cosine: it has no direction, and is at 1 from everything */
} Point;

/* The most sparse entries that any of the rows has. */
size_t most_entries(const Features *x, Rows rows);

/* Makes room in each point for any one of the rows. */
bool points_init(Point *points, size_t count, const Features *x, Rows rows, Arena *arena,
                 Error *err);

/* Loads the listed rows. Several at once are much faster, for their cache misses overlap. */
void points_load(Point *points, const Space *space, const Features *x, const uint32_t *rows,
                 size_t count);

static inline void point_load(Point *point, const Space *space, const Features *x, size_t row)
{
    points_load(point, space, x, &(uint32_t){(uint32_t)row}, 1);
}

uint64_t point_hash(const Point *point);

/* Counts the distinct points that are not blank, and stops at `enough`: usually at once. */
bool count_distinct(const Space *space, const Features *x, size_t enough, size_t *out, Error *err);

/* What messages call a point. */
static inline const char *space_point_noun(const Space *space)
{
    return space->metric == METRIC_COSINE ? "direction" : "row";
}

/* Scales `width` values to length 1. False if they are all zero. */
bool make_unit(double *values, size_t width);

typedef struct {
    const Space *space;
    const DistanceKernels *kernels;
    size_t count, stride;
    double *values, *sparse_costs; /* as in ExactCentres */
} Centres;

/* The room that the costs to `count` centres take. */
static inline size_t costs_room(size_t count)
{
    return chunks_of(count, EXACT_GROUP) * EXACT_GROUP;
}

/* They start, and are cleared to, all zeros. */
bool centres_init(Centres *centres, const Space *space, size_t count, Arena *arena, Error *err);
void centres_clear(Centres *centres);

/* Puts a centre that is all zeros at the point. */
void centres_place(Centres *centres, size_t centre, const Point *point);

/* From and to a row of `width` values for each centre. */
void centres_set(Centres *centres, const double *rows);
void centres_get(const Centres *centres, double *rows);

/* Sets the cost to every centre, and returns the first of the cheapest. */
uint32_t centres_nearest(const Centres *centres, const Point *point, double *costs);

/* The same bits for one centre alone. `costs` is scratch. */
double centres_cost(const Centres *centres, size_t centre, const Point *point, double *costs);

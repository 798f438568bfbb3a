/* The centres, laid out so that a point is measured against them all at once. */
#pragma once

#include "point.h"

#include "fitd/algo/sample.h"
#include "fitd/base/progress.h"

typedef struct {
    const MetricSpace *space;
    const DistanceKernels *kernels;
    size_t count, stride;
    double *values, *sparse_costs; /* as in DoubleCentres */
} Centres;

/* The length of an array that receives the costs to `count` centres. */
static inline size_t costs_capacity(size_t count)
{
    return chunks_of(count, DOUBLE_CENTRE_GROUP) * DOUBLE_CENTRE_GROUP;
}

/* After either of these calls, every centre is all zeros. */
bool centres_init(Centres *centres, const MetricSpace *space, size_t count, Arena *arena,
                  Error *err);
void centres_clear(Centres *centres);

/* Copies the point into a centre, which must be all zeros. */
void centres_set_to_point(Centres *centres, size_t centre, const Point *point);

/* These copy all the centres from and to a matrix with a row of `width` values for each. */
void centres_set(Centres *centres, const double *rows);
void centres_get(const Centres *centres, double *rows);

/* Fills `costs` with the point's cost to every centre and returns the nearest centre, or the first
 * one if several tie. */
uint32_t centres_nearest(const Centres *centres, const Point *point, double *costs);

/* Returns the cost to one centre, bit for bit as centres_nearest finds it. `costs` is scratch
 * space. */
double centres_cost(const Centres *centres, size_t centre, const Point *point, double *costs);

/* Finds the nearest centre to each row of the sample. */
bool centres_label(const Centres *centres, const Features *x, Sample sample, Progress progress,
                   uint32_t *labels, Error *err);

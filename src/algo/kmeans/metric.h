/* The distance metrics. The cost of assigning a point to a centre is their squared distance, or for
 * Manhattan the distance itself. Cosine works on unit vectors, for which 1 - cos(x, c) = |x - c|^2
 * / 2. */
#pragma once

#include "fitd/algo/features.h"

typedef enum { METRIC_EUCLIDEAN, METRIC_MANHATTAN, METRIC_COSINE } Metric;

typedef struct {
    Metric metric;
    size_t n_numbers, width;
    /* Every feature is multiplied by this power of two. It is 1 unless squares would overflow or
     * underflow. */
    double magnifier;
} MetricSpace;

MetricSpace space_for(const Layout *layout, Metric metric);

/* Returns the widest range of any training column, multiplied by `magnifier`. */
double space_max_range(const Layout *layout, double magnifier);

/* These convert to the units that the user sees: a cost to a distance, and a sum of costs to the
 * inertia. */
double space_distance(const MetricSpace *space, double cost);
double space_inertia(const MetricSpace *space, double costs);

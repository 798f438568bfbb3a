#include "metric.h"

#include <float.h>
#include <math.h>

double space_max_range(const Layout *layout, double magnifier)
{
    double spread = layout->width > layout->n_numbers ? magnifier : 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        spread =
            fmax(spread, affine_apply(layout->scales[j], layout->moments[j].max) * magnifier -
                             affine_apply(layout->scales[j], layout->moments[j].min) * magnifier);
    return fmin(spread, DBL_MAX);
}

/* Keeps the squares of differences, and the sums of values, far from the ends of a double's range.
 * It is a power of two, so it changes no digit. */
static double choose_magnifier(const Layout *layout)
{
    double spread = space_max_range(layout, 1), largest = 1;
    for (size_t j = 0; j < layout->n_numbers; j++)
        largest = fmax(largest, fabs(affine_apply(layout->scales[j], layout->moments[j].max)));
    double wanted = spread > 0x1p400 ? 0x1p400 / spread : 1;
    if (spread > 0 && spread < 0x1p-200)
        wanted = 1 / spread;
    return ldexp(1, ilogb(fmin(wanted, 0x1p900 / fmin(largest, DBL_MAX))));
}

MetricSpace space_for(const Layout *layout, Metric metric)
{
    return (MetricSpace){
        .metric = metric,
        .n_numbers = layout->n_numbers,
        .width = layout->width,
        .magnifier = metric == METRIC_COSINE ? 1 : choose_magnifier(layout),
    };
}

double space_distance(const MetricSpace *space, double cost)
{
    if (space->metric == METRIC_COSINE)
        return cost / 2;
    return (space->metric == METRIC_EUCLIDEAN ? sqrt(cost) : cost) / space->magnifier;
}

double space_inertia(const MetricSpace *space, double costs)
{
    if (space->metric == METRIC_EUCLIDEAN)
        return costs / space->magnifier / space->magnifier;
    return space_distance(space, costs);
}

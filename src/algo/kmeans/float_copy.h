/* A single-precision copy of the training points, shifted and scaled to lie near the origin. It
 * estimates squared distances several times as fast as doubles would, with an error bound that
 * always holds. We call this screening: only where the bound leaves the nearest centre in doubt
 * does the caller measure in doubles. */
#pragma once

#include "scan.h"

#include <math.h>

typedef struct {
    const MetricSpace *space;
    double *origin;              /* subtracted from the number columns */
    double scale, inverse_scale; /* a length in the copy is `scale` times the true length */
    FloatRows rows;
    float *squares; /* each row's squared length in the copy; NaN for a zero row */
    float roundoff; /* the relative error of a score */

    /* The exact points too, or NULL. In the table, a row that changes cluster costs a cache miss
     * for each column. */
    double *by_row;
} FloatCopy;

size_t float_copy_bytes(const Features *x);

/* Makes the copy, and sets `variance` to the mean of the columns' variances. Manhattan distances
 * cannot be screened, so for that metric it finds only the variance. */
bool float_copy_init(FloatCopy *float_copy, const Scan *scan, double *variance, Arena *arena,
                     Error *err);

bool float_centres_init(FloatCentres *float_centres, const Centres *centres, Arena *arena,
                        Error *err);

/* Converts the centres to the copy's units, so that a row's squared length plus its score against a
 * centre estimates its cost. Returns false if these centres cannot be screened. */
bool float_centres_set(const FloatCopy *float_copy, const Centres *centres,
                       FloatCentres *float_centres);

static inline bool float_row_is_zero(const FloatCopy *float_copy, size_t row)
{
    return float_copy->squares && isnan(float_copy->squares[row]);
}

/* Bounds the error of an estimated cost. Rounding errs by at most roundoff (|x| + |c|)^2. Since |c|
 * <= |x| + |x - c|, that is at most roundoff (8 |x|^2 + 2 |x - c|^2). The last term covers
 * underflow. */
static inline float float_cost_error(const FloatCopy *float_copy, size_t row, float cost)
{
    return float_copy->roundoff * (8 * float_copy->squares[row] + 2 * fabsf(cost)) + 0x1p-100f;
}

/* A single-precision copy of the training points, measured from their middle, that screens squared
 * distances at several times the speed of doubles. It gives bounds that always hold, and where they
 * leave any doubt the caller measures in doubles. */
#pragma once

#include "sweep.h"

#include <math.h>

typedef struct {
    const Space *space;
    double *origin;      /* of the numbers */
    double zoom, unzoom; /* a sketched length over a true one, and the inverse */
    RoughRows rows;
    float *squares; /* of each row's sketched length; NaN for a blank */
    float roundoff; /* the relative error of a score */
} Sketch;

size_t sketch_bytes(const Features *x);

/* Also finds the mean of the columns' variances. Manhattan distances cannot be screened, so for
 * them that is all it does. */
bool sketch_init(Sketch *sketch, const Sweep *sweep, double *variance, Arena *arena, Error *err);

bool rough_centres_init(RoughCentres *rough, const Centres *centres, Arena *arena, Error *err);

/* Sketches the centres, so that a row's square plus its score is its sketched cost. False if they
 * cannot be screened. */
bool sketch_centres(const Sketch *sketch, const Centres *centres, RoughCentres *rough);

static inline bool sketch_is_blank(const Sketch *sketch, size_t row)
{
    return sketch->squares && isnan(sketch->squares[row]);
}

/* How far a sketched cost can be from the truth. Rounding errs by at most roundoff (|x| + |c|)^2,
 * and |c| <= |x| + |x - c|, which makes it at most roundoff (8 |x|^2 + 2 |x - c|^2). The last term
 * covers underflow. */
static inline float sketch_error(const Sketch *sketch, size_t row, float cost)
{
    return sketch->roundoff * (8 * sketch->squares[row] + 2 * fabsf(cost)) + 0x1p-100f;
}

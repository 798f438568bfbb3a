/* The kernel of fitd/math/gaussian.h. */
#include "fitd/math/gaussian.h"

#include "simd.h"

#include <math.h>

/* How far to prefetch: the processor cannot follow so many columns at once by itself. */
enum { ROWS_AHEAD = 16 };

/* -2 log density = ((z - mean) / deviation)^2 + log variance, with a class in each lane. */
static bool deviances(const Gaussians *g, const double *const *columns, size_t row, size_t first,
                      size_t lanes, Vec *out)
{
    Vec sum = {0};
    for (size_t j = 0, at = first; j < g->columns; j++, at += g->classes) {
        __builtin_prefetch(columns[j] + row + ROWS_AHEAD);
        double z = columns[j][row] * g->units[j] - g->centres[j];
        if (__builtin_expect(!(fabs(z) <= GAUSSIAN_MAX_Z), 0)) {
            if (isnan(z))
                continue;
            return false;
        }
        Vec distance = (z - vec_load_first(g->means + at, lanes)) *
                       vec_load_first(g->inverse_deviations + at, lanes);
        sum += vec_fma(distance, distance, vec_load_first(g->log_variances + at, lanes));
    }
    *out = sum;
    return true;
}

static bool add_log_density(const Gaussians *g, const double *const *columns, size_t row,
                            double *scores)
{
    for (size_t first = 0; first < g->classes; first += LANES) {
        size_t lanes = lanes_left(first, g->classes);
        Vec sums;
        if (!deviances(g, columns, row, first, lanes, &sums))
            return false;
        for (size_t lane = 0; lane < lanes; lane++)
            scores[first + lane] -= sums[lane] / 2;
    }
    return true;
}

const GaussianKernels KERNELS(gaussian_kernels) = {.add_log_density = add_log_density};

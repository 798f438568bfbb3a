/* Scores a row that has a value too extreme for the vector kernel. Each class's log density is
 * then so large that rounding hides the differences between classes. So classes k and r are
 * compared directly. With d = (z - mean) / deviation,
 *
 *     d[k]^2 - d[r]^2 = (d[k] - d[r]) (d[k] + d[r]),
 *
 * and if the deviations are equal, z drops out of the first factor exactly. */
#include "model.h"

#include <float.h>

_Static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP, "a long double must hold any (z / deviation)^2");

/* Deviations this close differ only by rounding. They are treated as equal, since a huge z would
 * otherwise let that rounding decide the class. */
static const double DEVIATION_TOLERANCE = 1e-12;

/* The log density of class k, less that of class r. */
static long double log_density_ratio(const Gaussians *g, const double *const *columns, size_t row,
                                     size_t k, size_t r)
{
    long double deviance = 0;
    for (size_t j = 0; j < g->columns; j++, k += g->classes, r += g->classes) {
        if (isnan(columns[j][row]))
            continue;
        long double z = (long double)columns[j][row] * g->units[j] - g->centres[j];
        long double own = g->inverse_deviations[k], other = g->inverse_deviations[r];
        if (fabsl(own - other) <= DEVIATION_TOLERANCE * own)
            own = other;
        long double difference = z * (own - other) - (g->means[k] * own - g->means[r] * other);
        long double sum = (z - g->means[k]) * own + (z - g->means[r]) * other;
        deviance += difference * sum + (g->log_variances[k] - g->log_variances[r]);
    }
    return -deviance / 2;
}

void gaussians_add_outlier(const Gaussians *g, const double *const *columns, size_t row,
                           double *scores)
{
    size_t best = 0;
    for (size_t k = 1; k < g->classes; k++)
        if (scores[k] + log_density_ratio(g, columns, row, k, best) > scores[best])
            best = k;
    for (size_t k = 0; k < g->classes; k++)
        scores[k] =
            (double)fminl(scores[k] + log_density_ratio(g, columns, row, k, best), scores[best]);
}

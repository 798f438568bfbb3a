#include "fitd/math/gaussian.h"

#include "support/test.h"

TEST_EACH_ISA(log_densities_match_a_plain_loop)
{
    enum { COLUMNS = 4, MAX_CLASSES = 19, ENTRIES = COLUMNS * MAX_CLASSES };
    const double x[COLUMNS] = {0.7, NAN, -3, -1e308}, units[COLUMNS] = {2, 1, 0.25, 8};
    const double centres[COLUMNS] = {1, 0, -1, 5}, z[COLUMNS] = {0.4, NAN, 0.25};
    const double *const columns[COLUMNS] = {x, x + 1, x + 2, x + 3};
    double means[ENTRIES], inverse_deviations[ENTRIES], log_variances[ENTRIES];
    Rng rng = rng_stream(1, 0);
    for (size_t i = 0; i < ENTRIES; i++) {
        means[i] = rng_normal(&rng);
        log_variances[i] = rng_normal(&rng);
        inverse_deviations[i] = exp(-log_variances[i] / 2);
    }
    for (size_t used = 0; used <= COLUMNS; used++) {
        for (size_t classes = 1; classes <= MAX_CLASSES; classes++) {
            double scores[MAX_CLASSES + 1] = {1};
            Gaussians gaussians = {used,         classes, units, centres, means, inverse_deviations,
                                   log_variances};
            bool in_reach = used < COLUMNS;
            ck_assert(gaussian_kernels()->add_log_density(&gaussians, columns, 0, scores) ==
                      in_reach);
            for (size_t k = 0; k < classes; k++) {
                double expected = k == 0;
                for (size_t j = 0, at = k; in_reach && j < used; j++, at += classes)
                    if (!isnan(z[j]))
                        expected -= pow(z[j] - means[at], 2) / (2 * exp(log_variances[at])) +
                                    log_variances[at] / 2;
                assert_near(scores[k], expected, 1e-13 * (1 + fabs(expected)));
            }
            assert_near(scores[classes], 0, 0);
        }
    }
}

#include "fitd/math/quadrature.h"

#include <glib.h>
#include <math.h>

/* Each Newton step doubles the number of correct digits, and the first guess has at least two. */
enum { NEWTON_STEPS = 5 };

typedef struct {
    double value, slope;
} Legendre;

/* By Bonnet's recurrence, (k + 1) P[k + 1] = (2k + 1) x P[k] - k P[k - 1]. */
static Legendre legendre_at(size_t degree, double x)
{
    double previous = 1, value = x;
    for (size_t i = 1; i < degree; i++) {
        double k = (double)i, next = ((2 * k + 1) * x * value - k * previous) / (k + 1);
        previous = value;
        value = next;
    }
    return (Legendre){value, (double)degree * (previous - x * value) / ((1 - x) * (1 + x))};
}

/* The points are the roots of a Legendre polynomial, which come in pairs x and -x. */
void gauss_legendre(size_t count, double *points, double *weights)
{
    for (size_t i = 0; 2 * i < count; i++) {
        double x = cos(G_PI * ((double)i + 0.75) / ((double)count + 0.5));
        Legendre p = legendre_at(count, x);
        for (size_t step = 0; step < NEWTON_STEPS; step++) {
            x -= p.value / p.slope;
            p = legendre_at(count, x);
        }
        points[i] = (1 - x) / 2;
        points[count - 1 - i] = (1 + x) / 2;
        weights[i] = weights[count - 1 - i] = 1 / ((1 - x) * (1 + x) * p.slope * p.slope);
    }
}

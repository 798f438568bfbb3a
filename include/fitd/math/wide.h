/* Double-double arithmetic: about 32 digits, as the unevaluated sum of two doubles (Dekker, 1971;
 * Ogita, Rump and Oishi, "Accurate sum and dot product", 2005). */
#pragma once

#include "fitd/math/dense.h"

#include <math.h>

typedef struct {
    double high, low;
} Wide;

/* a + b, exactly. */
static inline Wide wide_sum(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return (Wide){sum, (a - (sum - b_part)) + (b - b_part)};
}

static inline Wide wide_add(Wide a, Wide b)
{
    Wide sum = wide_sum(a.high, b.high);
    return wide_sum(sum.high, sum.low + (a.low + b.low));
}

static inline Wide wide_times(Wide a, double b)
{
    double product = a.high * b;
    return (Wide){product, fma(a.high, b, -product) + a.low * b};
}

typedef struct {
    double *high, *low;
    size_t count;
} WideVector;

/* x is mapped without rounding, so long as the map's factor is a power of two. */
typedef struct {
    /* y += a map(x) */
    void (*axpy)(Wide a, const double *x, Affine map, WideVector y);

    /* map(x) . y */
    Wide (*dot)(const double *x, Affine map, WideVector y);
} WideKernels;

KERNEL_FAMILY(WideKernels, wide_kernels)

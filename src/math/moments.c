/* Each block is summed about a pivot near its mean, and blocks are merged by the pairwise update
 * of Chan, Golub and LeVeque (1983). */
#include "fitd/math/moments.h"

#include "fitd/math/dense.h"

#include <glib.h>
#include <math.h>

enum { BLOCK = 2048 };

/* Between these, the squares of a column's differences neither overflow nor vanish. */
#define SAFE_LOW 0x1p-400
#define SAFE_HIGH 0x1p400

/* The moments of the values multiplied by `unit`. That is a power of two, so the products are
 * exact. */
static Moments scaled_moments(const double *values, size_t count, double unit)
{
    const DenseKernels *dense = dense_kernels();
    double present = 0, mean = 0, squares = 0, min = INFINITY, max = -INFINITY;
    double scaled[BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t size = MIN(BLOCK, count - first);
        const double *block = values + first;
        if (unit != 1) {
            dense->affine(block, size, (Affine){NAN, 0, unit}, scaled);
            block = scaled;
        }
        PivotSums sums = dense->pivot_sums(block, size, mean);
        if (sums.count == 0)
            continue;

        /* If the pivot is further from the block's mean than its deviation, digits would cancel.
         * So the block is summed again about its own mean, while it is still in the cache. */
        double pivot = mean;
        if (!(2 * sums.sum * (sums.sum / sums.count) <= sums.squares)) {
            pivot = CLAMP(pivot + sums.sum / sums.count, sums.min, sums.max);
            sums = dense->pivot_sums(block, size, pivot);
        }
        double offset = sums.sum / sums.count, delta = pivot - mean + offset;
        double fraction = sums.count / (present + sums.count);
        squares += sums.squares - sums.sum * offset + present * fraction * delta * delta;
        mean += fraction * delta;
        present += sums.count;
        min = fmin(min, sums.min);
        max = fmax(max, sums.max);
    }
    if (present == 0)
        return (Moments){0};
    if (min == max)
        return (Moments){(size_t)present, min, 0, min, max};
    return (Moments){(size_t)present, mean, sqrt(fmax(squares, 0) / present), min, max};
}

Moments moments_of(const double *values, size_t count)
{
    Moments moments = scaled_moments(values, count, 1);
    double largest = fmax(fabs(moments.min), fabs(moments.max));
    if (moments.min == moments.max || (largest > SAFE_LOW && largest < SAFE_HIGH))
        return moments;

    double unit = largest < 1 ? 0x1p700 : 0x1p-700;
    Moments scaled = scaled_moments(values, count, unit);
    moments.mean = scaled.mean / unit;
    moments.deviation = scaled.deviation / unit;
    return moments;
}

double total_weight(const double *weights, size_t count)
{
    if (!weights)
        return (double)count;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    return total;
}

double present_weight(const double *values, const double *weights, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += isnan(values[i]) ? 0 : weight_or_one(weights, i);
    return total;
}

double effective_count(const double *weights, size_t count)
{
    if (!weights)
        return (double)count;
    double total = total_weight(weights, count);
    return total * total / dense_kernels()->dot(weights, weights, count);
}

/* The corrected two-pass algorithm, on values that a power of two brings near 1. */
Moments weighted_moments(const double *values, const double *weights, size_t count)
{
    Moments moments = moments_of(values, count);
    if (!weights || moments.min == moments.max)
        return moments;
    int exponent = ilogb(fmax(fabs(moments.min), fabs(moments.max)));
    double unit = ldexp(1, -CLAMP(exponent, -1000, 1000));
    double total = present_weight(values, weights, count), mean = moments.mean * unit, variance = 0;
    for (int pass = 0; pass < 2; pass++) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < count; i++) {
            double difference = isnan(values[i]) ? 0 : values[i] * unit - mean;
            sum += weights[i] * difference;
            squares += weights[i] * difference * difference;
        }
        mean += sum / total;
        variance = (squares - sum * (sum / total)) / total;
    }
    moments.mean = CLAMP(mean / unit, moments.min, moments.max);
    moments.deviation = sqrt(fmax(variance, 0)) / unit;
    return moments;
}

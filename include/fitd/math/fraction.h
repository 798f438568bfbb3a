/* Converts a fraction above 0 of a total to a count, rounding up or down. Rounding the product
 * would be wrong: in doubles, 0.07 * 100 is above 7. The quotient 7 / 100 is rounded once, just
 * as 0.07 was when it was parsed, so those two compare equal. */
#pragma once

#include <stddef.h>

static inline size_t fraction_ceil(double fraction, size_t total)
{
    size_t count = (size_t)(fraction * (double)total);
    while ((double)count / (double)total < fraction)
        count++;
    return count;
}

static inline size_t fraction_floor(double fraction, size_t total)
{
    size_t count = fraction_ceil(fraction, total);
    return count - ((double)count / (double)total > fraction);
}

/* Sorting in linear time. */
#pragma once

#include "fitd/base/arena.h"

#include <math.h>

/* For qsort. */
int compare_u32(const void *a, const void *b);

/* Maps a double to an integer key that sorts in the same order. */
static inline uint64_t number_key(double number)
{
    uint64_t bits, sign = UINT64_C(1) << 63;
    number += 0.0; /* -0 becomes 0 */
    memcpy(&bits, &number, sizeof bits);
    return bits ^ (-(bits >> 63) | sign);
}

/* Like number_key, but NaN sorts last. */
static inline uint64_t sort_key(double number)
{
    return isnan(number) ? UINT64_MAX : number_key(number);
}

/* Fills `order` with the indices of the values from least to greatest, NaN last. It is stable,
 * and -0 equals 0. */
bool sort_order(const double *values, size_t count, uint32_t *order, Error *err);

/* Sorts keys that have a value of `bits` bits in their high half and an index in their low half.
 * They must be given in order of index. Returns whichever of the two arrays holds the result. */
uint64_t *sort_by_high_half(uint64_t *keys, uint64_t *spare, size_t count, unsigned bits);

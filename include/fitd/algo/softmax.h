/* The steps of softmax and argmax, which turn a row's class scores into probabilities and a
 * label. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Ties go to the lowest index. */
static inline uint32_t index_of_largest(const double *values, size_t count)
{
    uint32_t best = 0;
    for (uint32_t k = 1; k < count; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}

/* Shifts log odds so that their exponentials cannot overflow. Returns what it subtracted. */
static inline double subtract_largest(double *logs, size_t count)
{
    double largest = logs[0];
    for (size_t k = 1; k < count; k++)
        largest = logs[k] > largest ? logs[k] : largest;
    for (size_t k = 0; k < count; k++)
        logs[k] -= largest;
    return largest;
}

/* Turns odds into probabilities, and returns the most probable class. */
static inline uint32_t normalise_odds(double *odds, size_t count)
{
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += odds[k];
    for (size_t k = 0; k < count; k++)
        odds[k] /= total;
    return index_of_largest(odds, count);
}

/* Turns scores into probabilities in place, and returns the most probable class. */
static inline uint32_t softmax(double *scores, size_t count)
{
    subtract_largest(scores, count);
    for (size_t k = 0; k < count; k++)
        scores[k] = exp(scores[k]);
    return normalise_odds(scores, count);
}

/* From the decision values of pairs of classes to the probabilities of the classes. */
#pragma once

#include <stddef.h>

/* The second class of a pair has the probability 1 / (1 + exp(-(slope decision + offset))). */
typedef struct {
    double slope, offset;
} Sigmoid;

/* `signs` are positive for the second class, and `weights` may be NULL. The slope is never
 * negative. */
Sigmoid sigmoid_fit(const double *decisions, const double *signs, const double *weights,
                    size_t count);
double sigmoid_at(Sigmoid sigmoid, double decision);

/* No pair is taken as certain, which keeps the coupling's equations well posed. */
#define MIN_PAIR_PROBABILITY 1e-7

/* Combines the pairs' probabilities into one for each class. `second_probabilities` has that of the
 * second class of each pair, in the order (0, 1), (0, 2)... `scratch` has room for classes^2
 * doubles. */
void couple_pairs(const double *second_probabilities, size_t classes, double *scratch,
                  double *probabilities);

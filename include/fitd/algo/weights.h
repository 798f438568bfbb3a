/* Sample weights. A whole weight stands for that many copies of a row. */
#pragma once

#include "fitd/algo/algorithm.h"

static inline double row_weight(const Problem *problem, size_t row)
{
    return weight_or_one(problem->weights, row);
}

/* The sum of the rows' weights. */
double problem_weight(const Problem *problem);

/* How many rows the problem counts as, for limits such as the size of a leaf. That is its weight,
 * but never less than its rows, so that weights which sum to 1 do not make it a table of one row.
 */
double problem_size(const Problem *problem);

/* The weights as integers, whose sums are exact. Times `unit`, they add up to problem_size. */
typedef struct {
    const uint32_t *of_rows; /* each at least 1; NULL if all are 1 */
    double unit;             /* 1 if the weights were whole and not too large */
    double total;            /* of the integers; at most 2^24, or 64 for each row if that is more */
} IntegerWeights;

bool integer_weights_of(const Problem *problem, Arena *arena, IntegerWeights *out, Error *err);

/* Turns each row's gradient and Hessian into integers for the histograms, and draws the rows that a
 * tree is grown on. The scale is chosen so that no sum can overflow. That leaves each row 30 bits
 * less the logarithm of the number of rows, on average. */
#pragma once

#include "fitd/algo/weights.h"
#include "fitd/math/histogram.h"

typedef struct {
    float gradient, hessian;
} GradientPair;

/* The values of one quantised unit. */
typedef struct {
    double gradient, hessian;
} GradientUnits;

typedef struct {
    size_t rows;
    IntegerWeights weights;
    double subsample;
    GradientSums *of_rows;
    GradientUnits *chunk_totals;
} Quantiser;

bool quantiser_init(Quantiser *quantiser, size_t rows, IntegerWeights weights, double subsample,
                    Arena *arena, Error *err);

/* Fills `of_rows`, weighting each row. `seed` decides which rows are left out, as zeros. */
bool quantise_gradients(const Quantiser *quantiser, const GradientPair *pairs, uint64_t seed,
                        GradientUnits *out, Error *err);

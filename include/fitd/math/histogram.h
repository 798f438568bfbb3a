/* Vector kernels for the gradient histograms of boosted trees. Gradients are quantised to integers,
 * so their sums are exact: they do not depend on the order of the rows, and a node's histogram is
 * its parent's less its sibling's. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* The sums over some rows, or one row's own values. One instruction adds all three. */
typedef int32_t GradientSums __attribute__((vector_size(16)));
enum { SUM_GRADIENT, SUM_HESSIAN, SUM_WEIGHT };

/* The sums over all the rows are scaled to be at most this. */
#define QUANTISED_TOTAL 0x1p30

enum {
    FEATURE_BLOCK = 8, /* features whose bins are read as one word */
    MAX_BINS = 256,
};

/* Each row's bin of each feature, a byte each. */
typedef struct {
    const uint8_t *bins;     /* bins[row * stride + feature] */
    size_t stride;           /* a multiple of FEATURE_BLOCK; the padding has bin 0 */
    const uint32_t *offsets; /* where each of the `stride` features starts in a histogram */
} BinMatrix;

typedef struct {
    int32_t min_weight, min_hessian; /* of each child */
    float l2;                        /* in units of QUANTISED_TOTAL */
    float monotonic;                 /* 1 if the right child may not be lower, -1 if not higher */
} SplitRules;

typedef struct {
    /* Adds the listed rows to a histogram. */
    void (*accumulate)(const BinMatrix *matrix, const GradientSums *of_rows, const uint32_t *rows,
                       size_t count, GradientSums *histogram);

    /* to += from, and to -= from. */
    void (*add)(GradientSums *to, const GradientSums *from, size_t count);
    void (*subtract)(GradientSums *to, const GradientSums *from, size_t count);

    /* To gains[b], adds the gain of giving the left child `left` and the bins up to b:
     *
     *     G_left^2 / (H_left + l2) + G_right^2 / (H_right + l2) - G^2 / (H + l2)
     *
     * A split that loses, or breaks the rules, adds 0. `gains` has room for MAX_BINS. */
    void (*add_gains)(const GradientSums *bins, size_t count, GradientSums left, GradientSums total,
                      SplitRules rules, float *gains);

    /* The largest of the gains, which are 0 from `count` on. */
    float (*max_gain)(const float *gains, size_t count);
} HistogramKernels;

KERNEL_FAMILY(HistogramKernels, histogram_kernels)

/* Vector kernels for the cross-entropy of a linear model and its derivatives, over a block of rows
 * that is packed column by column. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* `count` columns of a block, `stride` apart. */
typedef struct {
    const double *values;
    size_t count, stride;
} BlockColumns;

/* The entries of one sparse row. */
typedef struct {
    const uint32_t *columns;
    const double *values;
    size_t count;
} SparseEntries;

typedef struct {
    /* Returns the sum over rows of weight * -log P(label). It replaces each score, scores[output
     * * stride + row], by its error: the probability, minus 1 for the row's own label. A single
     * output is the log odds of label 1, and several outputs go through softmax. Small losses
     * and errors keep their relative accuracy. */
    double (*cross_entropy)(double *scores, size_t outputs, size_t stride, const double *labels,
                            const double *weights, size_t rows);

    /* out = a b, entry by entry; out may be a or b. */
    void (*multiply)(const double *a, const double *b, size_t count, double *out);

    /* out[i * out_stride + j] += the dot product of a's column i and b's column j. */
    void (*dots)(BlockColumns a, BlockColumns b, size_t rows, double *out, size_t out_stride);

    /* For a matrix with rows of `length`: out = x' matrix, and matrix += x factors'. */
    void (*gather)(SparseEntries x, const double *matrix, size_t length, double *out);
    void (*scatter)(SparseEntries x, const double *factors, size_t length, double *matrix);
} LogisticKernels;

KERNEL_FAMILY(LogisticKernels, logistic_kernels)

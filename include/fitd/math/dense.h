/* Vector kernels on dense doubles. Each gives the same bits for the same inputs on one instruction
 * set, wherever the arrays lie. */
#pragma once

#include "fitd/math/isa.h"

#include <math.h>
#include <stddef.h>

/* x becomes ((x is NaN ? fill : x) - shift) * factor. */
typedef struct {
    double fill, shift, factor;
} Affine;

static inline double affine_apply(Affine map, double x)
{
    return ((isnan(x) ? map.fill : x) - map.shift) * map.factor;
}

/* out[r * stride + j] = maps[j] of columns[j][first_row + r], for j < count and r < rows. */
typedef struct {
    const double *const *columns;
    const Affine *maps;
    size_t count, first_row, rows;
    double *out;
    size_t stride;
} ColumnPacking;

/* Sums of (x - pivot) and of its square, over the values that are not NaN. */
typedef struct {
    double count, sum, squares;
    double min, max; /* of the values themselves */
} PivotSums;

/* C += A B, where A is m x k, B is k x n and C is m x n. The rows of B and C are contiguous. */
typedef struct {
    size_t m, n, k;
    const double *a;
    size_t a_row_stride, a_column_stride;
    const double *b;
    size_t b_stride;
    double *c;
    size_t c_stride;
    const double *upcoming; /* optional: k n doubles to fetch for the next call */
} MatrixProduct;

typedef struct {
    double (*dot)(const double *x, const double *y, size_t count);

    /* y += a x */
    void (*axpy)(double a, const double *x, double *y, size_t count);

    void (*affine)(const double *x, size_t count, Affine map, double *out);
    void (*pack_rows)(const ColumnPacking *packing);
    PivotSums (*pivot_sums)(const double *x, size_t count, double pivot);

    /* In place, within 2 ulp; results below about 1e-307 are 0. */
    void (*exp)(double *x, size_t count);

    /* Each entry of C is one chain of multiply-adds in order of k, so it does not depend on m, n
     * or its neighbours: a row predicts the same bits alone as in a batch. */
    void (*product)(const MatrixProduct *product);
} DenseKernels;

KERNEL_FAMILY(DenseKernels, dense_kernels)

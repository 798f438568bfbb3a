/* Kernels that add the outer products of rows with themselves to the lower triangle of a symmetric
 * matrix. On a tall block this is faster than rank_k.h, since no sum crosses a vector's lanes. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* c[i * c_stride + j] += the sum over the rows of row[i] row[j], for first <= i < last and j <= i.
 * The rows are `stride` apart, and can be read up to a multiple of 8 columns. `first` is such a
 * multiple too. */
typedef struct {
    const double *rows;
    size_t count, stride;
    size_t first, last;
    double *c;
    size_t c_stride;

    /* Optional: runs of `count` doubles that the caller will read next. They are fetched from
     * memory while the arithmetic goes on. */
    const double *const *upcoming;
    size_t n_upcoming;
} OuterBlock;

/* A row that has `n_dense` leading values and then `count` entries, in rising order of column. */
typedef struct {
    const double *dense;
    size_t n_dense;
    const uint32_t *columns;
    const double *values;
    size_t count;
} OuterRow;

typedef struct {
    void (*add_block)(const OuterBlock *block);

    /* Leaves out the part of the product in which both factors are dense. */
    void (*add_sparse)(const OuterRow *row, double *c, size_t c_stride);
} OuterKernels;

KERNEL_FAMILY(OuterKernels, outer_kernels)

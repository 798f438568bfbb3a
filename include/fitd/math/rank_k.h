/* Kernels that add a block of rows to the lower triangle of a symmetric matrix. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { RANK_K_DEPTH = 128 };

/* c[i * c_stride + j] += a_i . b_j, for first <= i < last and j <= i, where the vector a_i is the
 * `length` doubles at a + i * stride. With b = a this is A'A; with b = W A it is A'W A.
 * It is fastest on a multiple of RANK_K_DEPTH, and a stride from rank_k_stride. */
typedef struct {
    const double *a, *b;
    size_t length, stride;
    size_t first, last;
    double *c;
    size_t c_stride;

    /* Optional: runs of `length` doubles that the caller will read next. They are fetched from
     * memory while the arithmetic goes on. */
    const double *const *upcoming;
    size_t n_upcoming;
} RankUpdate;

/* A row that has `n_dense` leading values and then `count` entries, in rising order of column. */
typedef struct {
    const double *dense;
    size_t n_dense;
    const uint32_t *columns;
    const double *values;
    size_t count;
} OuterRow;

typedef struct {
    void (*update)(const RankUpdate *update);

    /* Adds the row's outer product with itself, except in the block where both factors are
     * dense. */
    void (*update_sparse)(const OuterRow *row, double *c, size_t c_stride);
} RankKernels;

KERNEL_FAMILY(RankKernels, rank_kernels)

/* Rounds a length up to an odd number of cache lines, so that the vectors are aligned and fall
 * in different cache sets. */
static inline size_t rank_k_stride(size_t length)
{
    return (((length + 7) / 8) | 1) * 8;
}

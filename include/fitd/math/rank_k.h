/* A kernel that adds dot products to the lower triangle of a symmetric matrix. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>

/* c[i * c_stride + j] += a_i . b_j, for first <= i < last and j <= i, where the vector a_i is the
 * `length` doubles at a + i * stride. With b = a this is A'A; with b = W A it is A'W A.
 * It is fastest on a length of 256 or more, and a stride from rank_k_stride. */
typedef struct {
    const double *a, *b;
    size_t length, stride;
    size_t first, last;
    double *c;
    size_t c_stride;
} RankUpdate;

typedef struct {
    void (*update)(const RankUpdate *update);
} RankKernels;

KERNEL_FAMILY(RankKernels, rank_kernels)

/* Rounds a length up to an odd number of cache lines, so that the vectors are aligned and fall
 * in different cache sets. */
static inline size_t rank_k_stride(size_t length)
{
    return (((length + 7) / 8) | 1) * 8;
}

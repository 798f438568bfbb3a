/* Vector code for kernel functions K(x, z), between chosen points and a panel of others. Each value
 * is one chain of multiply-adds in order of column, so it does not depend on its neighbours, and
 * K(x, z) has the bits of K(z, x). */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    KERNEL_LINEAR,  /* x.z */
    KERNEL_POLY,    /* (gamma x.z + coef0)^degree */
    KERNEL_RBF,     /* exp(-gamma |x - z|^2) */
    KERNEL_SIGMOID, /* tanh(gamma x.z + coef0) */
} KernelKind;

typedef struct {
    KernelKind kind;
    double gamma, coef0;
    unsigned degree;
} Kernel;

/* Rows of `width` columns. The first `dense` are stored whole; of the others, point p has the
 * entries from starts[p] up to starts[p + 1], in rising order of column. */
typedef struct {
    size_t count, dense, width;
    const double *numbers; /* row-major */
    const uint64_t *starts;
    const uint32_t *columns;
    const double *values;
    const double *norms; /* x.x */
} Points;

/* A list of indices, usually of points. */
typedef struct {
    const uint32_t *items;
    size_t count;
} Subset;

/* A panel is a dense block of this many points, stored column by column and followed by their
 * squared norms. */
enum { PANEL_POINTS = 32 };

static inline size_t panel_doubles(size_t width)
{
    return (width + 1) * PANEL_POINTS;
}

typedef struct {
    /* Returns x.x, rounded just as `block` rounds it, so that a point's distance from itself is
     * exactly 0. */
    double (*norm)(const Points *points, size_t point);

    /* out[s * stride + p] = K(source s, point p of the panel), for all PANEL_POINTS. */
    void (*block)(const Kernel *kernel, const Points *points, Subset sources, const double *panel,
                  double *out, size_t stride);

    /* sums[p] += factors[r] rows[r][p], in order of r, for all PANEL_POINTS. */
    void (*combine)(const double *const *rows, const double *factors, size_t count, double *sums);
} SimilarityKernels;

KERNEL_FAMILY(SimilarityKernels, similarity_kernels)

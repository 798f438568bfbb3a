/* Vector kernels for one branch of a tree in TreeSHAP, for many rows at once.
 * src/algo/trees/shapley.c derives the formulas. In them, F(u) = 1 - t + t u. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* The shape of every array below, which has a value at [row * points + point]. */
typedef struct {
    size_t rows;     /* at most 64 */
    size_t points;   /* a multiple of TreeShapKernels.lanes */
    const double *t; /* of each point; between 0 and 1 */
} ShapGrid;

/* A player's ratio for each row: `value` if the row's bit is set, and otherwise 0. */
typedef struct {
    double value;
    uint64_t rows;
} ShapRatio;

/* A branch changes its player's ratio from u to v. The rows of v are among those of u. */
typedef struct {
    ShapRatio u, v;
} ShapBranch;

typedef struct {
    size_t lanes;

    /* Sets below = above * scale * F(v) / F(u). */
    void (*descend)(const ShapGrid *grid, const ShapBranch *branch, double scale,
                    const double *above, double *below);

    /* Adds below * (v - u) / (F(u) F(v)) to `credits`, adds `below` to `above`, and zeroes
     * `below`. */
    void (*ascend)(const ShapGrid *grid, const ShapBranch *branch, double *below, double *above,
                   double *credits);
} TreeShapKernels;

KERNEL_FAMILY(TreeShapKernels, tree_shap_kernels)

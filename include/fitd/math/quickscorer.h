/* Finds the leaves that a block of rows reach in small trees, without walking down them. This is
 * vectorised QuickScorer (Lucchese and others, 2016).
 *
 * A row has one bit for each leaf, from left to right. Every split is tested, and one that sends
 * the row right clears the bits of the leaves on its left. The lowest bit that remains is the row's
 * leaf. No test waits for another, and all the rows take the same test together. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { QUICK_ROWS = 32, QUICK_LEAVES = 64 };

/* A cell of a row, or what a split compares it with. */
typedef union {
    double number;
    uint64_t bits;
} QuickValue;

typedef struct {
    QuickValue operand;
    uint64_t left_leaves;
    size_t column; /* the index of its first cell */
} QuickSplit;

/* A row goes right at one of the first `comparisons` splits if its number is above the operand, and
 * at one of the `masks` that follow if it has a bit in common with the operand. */
typedef struct {
    const QuickSplit *splits;
    size_t comparisons, masks;
    const double *leaves;
} QuickTree;

typedef struct {
    /* Adds the value of each row's leaf to its sum, for `count` trees in order, each `step` after
     * the one before. `cells` has QUICK_ROWS for each column. */
    void (*add_leaves)(const QuickTree *trees, size_t count, size_t step, const QuickValue *cells,
                       double sums[QUICK_ROWS]);
} QuickScorerKernels;

KERNEL_FAMILY(QuickScorerKernels, quickscorer_kernels)

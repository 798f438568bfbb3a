/* Vector kernels for the distances from rows to cluster centres. A row is dense in its first
 * columns and sparse in the rest. Centres are stored as values[column * stride + centre], so
 * that each takes one vector lane, and a sparse entry costs no more than a dense one.
 *
 * There are two precisions. Doubles give exact costs. Floats give approximate scores, which are
 * enough to find most rows' nearest centre. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* The strides of double and float centres must be multiples of these. */
enum { DOUBLE_CENTRE_GROUP = 8, FLOAT_CENTRE_GROUP = 16 };

/* The cost of a difference in one column: its square (Euclidean) or its size (Manhattan). */
typedef enum { COST_SQUARE, COST_ABSOLUTE } DistanceCost;

/* One row, with dense numbers and then sparse entries. */
typedef struct {
    double *numbers;
    size_t n_numbers;
    uint32_t *columns; /* rising, and counted from the first number */
    double *values;
    size_t n_entries;
} MixedRow;

typedef struct {
    const double *values;
    const double *sparse_costs; /* each centre's cost in the sparse columns, for a row of zeros */
    size_t stride;
} DoubleCentres;

/* Rows in single precision: numbers row by row, and entries as compressed sparse rows. */
typedef struct {
    float *numbers;
    size_t n_numbers;
    uint64_t *starts; /* NULL if there are no sparse columns */
    uint32_t *columns;
    float *values;
} FloatRows;

/* A row x scores biases[c] + x . weights[c] against centre c. Every score must be finite. */
typedef struct {
    float *weights;
    float *biases;
    size_t count, stride;
} FloatCentres;

/* A row's two lowest scores, and the centre that has the lowest. Each is within FLOAT_SCORE_ULPS
 * of the computed score. With only one centre, `second` is the bias of the padding. */
typedef struct {
    float best, second;
    uint32_t centre;
} LowestScores;

enum { FLOAT_SCORE_ULPS = 64 };

typedef struct {
    /* Sets costs[c], the sum of the columns' costs, for `count` centres from `first`. It may
     * also set those of other centres in the same vectors. It subtracts before it squares, so a
     * large offset does not cancel. A cost does not depend on which other centres are requested. */
    void (*costs)(DistanceCost cost, const MixedRow *row, const DoubleCentres *centres,
                  size_t first, size_t count, double *costs);

    /* Finds the lowest scores of the `count` listed rows. If `scores` is not NULL, it receives
     * all the scores, `stride` for each row. */
    void (*lowest)(const FloatRows *rows, const uint32_t *listed, size_t count,
                   const FloatCentres *centres, LowestScores *out, float *scores);

    /* sums += factor * x, with what is lost to rounding added to `errors`. */
    void (*accumulate)(double factor, const double *x, size_t count, double *sums, double *errors);
} DistanceKernels;

KERNEL_FAMILY(DistanceKernels, distance_kernels)

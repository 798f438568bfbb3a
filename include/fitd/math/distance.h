/* Vector kernels that measure rows against centres. A row is dense in its first columns and sparse
 * in the rest. Centres lie side by side, values[column * stride + centre], so that each takes a
 * lane and a sparse entry costs no more than a dense one. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

/* What the centres' strides are multiples of. */
enum { EXACT_GROUP = 8, ROUGH_GROUP = 16 };

/* What a difference in one column costs. */
typedef enum { COST_SQUARE, COST_ABSOLUTE } Cost;

typedef struct {
    double *numbers;
    size_t n_numbers;
    uint32_t *columns; /* rising, and counted from the first number */
    double *values;
    size_t n_entries;
} MixedRow;

typedef struct {
    const double *values;
    const double *sparse_costs; /* of each centre's sparse columns against zeros */
    size_t stride;
} ExactCentres;

/* Rows in single precision: numbers row by row, and entries as compressed sparse rows. */
typedef struct {
    float *numbers;
    size_t n_numbers;
    uint64_t *starts; /* NULL if there are no sparse columns */
    uint32_t *columns;
    float *values;
} RoughRows;

/* A row x scores biases[c] + x . weights[c] against centre c. Every score must be finite. */
typedef struct {
    float *weights;
    float *biases;
    size_t count, stride;
} RoughCentres;

/* The two lowest scores, each within ROUGH_SCORE_ULPS of what was computed. With one centre,
 * `second` is the bias of the padding. */
typedef struct {
    float best, second;
    uint32_t centre;
} Lowest;

enum { ROUGH_SCORE_ULPS = 64 };

typedef struct {
    /* Sets costs[c], the sum over the columns, for `count` centres from `first`, and perhaps for
     * others of their groups. Differences come first, so offsets do not cancel. A cost does not
     * depend on which other centres are asked for. */
    void (*costs)(Cost cost, const MixedRow *row, const ExactCentres *centres, size_t first,
                  size_t count, double *costs);

    /* Scores the `count` listed rows. Unless NULL, `scores` takes `stride` of them for each. */
    void (*lowest)(const RoughRows *rows, const uint32_t *listed, size_t count,
                   const RoughCentres *centres, Lowest *out, float *scores);

    /* sums += sign * x, with what is lost to rounding added to `errors`. */
    void (*accumulate)(double sign, const double *x, size_t count, double *sums, double *errors);
} DistanceKernels;

KERNEL_FAMILY(DistanceKernels, distance_kernels)

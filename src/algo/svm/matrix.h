/* The kernel matrix of a dual problem. It is never stored: blocks of it are made as needed. */
#pragma once

#include "cache.h"
#include "dual.h"

typedef struct {
    const Dual *dual;
    Progress progress;
    double *panels;       /* a panel of points for each lane */
    double *direction;    /* for the linear kernel: the change in the weights */
    bool ill_conditioned; /* as in DualSolution */
} KernelMatrix;

/* The amounts by which some coefficients changed. */
typedef struct {
    Subset variables;
    const double *amounts;
    const CachedRow *rows; /* each variable's kernel row against the targets; may be NULL */
} CoefficientDeltas;

bool matrix_new(const Dual *dual, Progress progress, Arena *arena, KernelMatrix *out, Error *err);

/* Fills `block` with the kernel matrix of these variables. Its row stride is their count, rounded
 * up to whole panels. */
bool matrix_block(const KernelMatrix *matrix, Subset variables, double *block, Error *err);

/* For the linear kernel, sets `weights` to the sum of each amount times its variable's point. If
 * `ill_conditioned` is set, the number columns are summed in double-double. */
void weights_of_deltas(const Dual *dual, CoefficientDeltas deltas, bool ill_conditioned,
                       double *weights);

/* Subtracts amount * K(variable, target) from the residual of each target, for each changed
 * variable. The result has the same bits whichever rows were cached. */
bool matrix_apply(const KernelMatrix *matrix, CoefficientDeltas deltas, Subset targets,
                  double *residuals, Error *err);

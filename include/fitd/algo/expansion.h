/* A kernel expansion, which is the fitted form of a kernel method:
 *
 *     f(x) = sum over stored vectors z of coefficient[z] K(x, z).
 *
 * The vectors are stored in consecutive groups, such as an SVM's classes. Each group has
 * `outputs` such sums of its own. */
#pragma once

#include "fitd/algo/kernel.h"

typedef struct {
    Kernel kernel;
    const Affine *scales;
    size_t vectors, groups, outputs;
    const double *panels;         /* the vectors, packed as similarity.h describes */
    const uint64_t *group_starts; /* each group's first vector, and then the number of vectors */
    const double *coefficients;   /* [output * vectors + vector] */
    size_t row_cost;
} KernelExpansion;

/* Stores the kernel's gamma and the chosen points as the vectors. The caller adds the arrays
 * "group_starts" and "coefficients". */
bool expansion_store(const KernelSpace *space, Subset vectors, Bundle *arrays, Error *err);

/* An upper bound on the memory for this many vectors taken from `x`, both stored and opened. It
 * excludes the coefficients. */
size_t expansion_bytes(const Features *x, size_t vectors);

/* Verifies the stored arrays and packs them for prediction. The shape's parameters must begin
 * with a KernelParams. */
bool expansion_open(const ProblemShape *shape, const Bundle *arrays, size_t groups, size_t outputs,
                    Arena *arena, KernelExpansion *out, Error *err);

/* Fills sums[(row * groups + group) * outputs + output]. A row's result has the same bits in any
 * batch. */
bool expansion_sums(const KernelExpansion *expansion, const Features *x, Rows rows, double *sums,
                    Error *err);

/* The same sums in an ONNX graph: [N, groups * outputs]. */
OnnxValue expansion_onnx(const KernelExpansion *expansion, OnnxGraph *g, const OnnxFeatures *x);

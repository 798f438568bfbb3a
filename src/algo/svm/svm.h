/* An SVM is one machine for regression, or one for each pair of classes in the order (0, 1), (0,
 * 2)... (1, 2)... A pair's decision value is positive for its second class.
 *
 * The stored arrays are "intercepts", "n_support" and "converged"; "sigmoids" with probabilities;
 * and "target_centre" and "target_unit" for regression. The linear kernel adds "weights" and
 * "sparse_means", and the other kernels add an Expansion. As in LIBSVM, its support vectors are
 * grouped by class, and each has a coefficient against each of the other classes. */
#pragma once

#include "fitd/algo/kernel.h"

typedef struct {
    KernelParams function;
    double C, tol, epsilon;
    bool probability;
    const ParamTree *class_weight;
} SvmParams;

static inline bool svm_is_linear(const void *params)
{
    return ((const SvmParams *)params)->function.kernel == KERNEL_LINEAR;
}

static inline size_t svm_groups(const ProblemShape *shape)
{
    return MAX(shape->classes.count, 1);
}

static inline size_t svm_other_classes(const ProblemShape *shape)
{
    return MAX(svm_groups(shape) - 1, 1);
}

static inline size_t svm_machines(const ProblemShape *shape)
{
    size_t pairs = svm_groups(shape) * svm_other_classes(shape) / 2;
    return MAX(pairs, 1);
}

/* Returns the index of `other` among the classes that are not `own`. */
static inline size_t other_class_index(size_t own, size_t other)
{
    return other - (other > own);
}

bool svm_plan(const Problem *problem, size_t *bytes, Error *err);
bool svm_fit(const Problem *problem, Bundle *arrays, Error *err);

bool svm_prepare(Estimator *estimator, Error *err);
double svm_coefficient(const Estimator *estimator, size_t output, size_t feature);
bool svm_describe(const Estimator *estimator, Writer *out, Error *err);
bool svm_explain(Explainer *explainer, Arena *arena, Error *err);
bool svm_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out, Error *err);
OnnxOutputs svm_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);

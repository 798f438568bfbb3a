/* Storing and serving a fitted model, which has a row of coefficients for each output. It stores
 * the arrays that all linear models have, and "intercepts", "iterations" and "converged". */
#pragma once

#include "solvers.h"

/* Two classes share one output, the log odds of the second. */
static inline size_t outputs_for(size_t classes)
{
    return classes > 2 ? classes : 1;
}

/* `theta` holds the weights of every output and then the intercepts, for features scaled by
 * `x->scales`. */
bool logistic_store(const Features *x, const double *row_weights, size_t outputs,
                    const double *theta, SolverResult result, Bundle *arrays, Error *err);

bool logistic_prepare(Estimator *estimator, Error *err);
double logistic_coefficient(const Estimator *estimator, size_t output, size_t feature);
bool logistic_describe(const Estimator *estimator, Writer *out, Error *err);
bool logistic_explain(Explainer *explainer, Arena *arena, Error *err);
bool logistic_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err);
OnnxOutputs logistic_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);

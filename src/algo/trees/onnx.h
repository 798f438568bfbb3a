/* Trees as an ONNX graph. */
#pragma once

#include "ensemble.h"

/* The sum of the leaves that each row reaches. For regression trees it is [N, outputs], and the
 * trees take the outputs in turn. For classification trees, `outputs` is the number of classes. */
OnnxValue ensemble_onnx_sum(const Ensemble *ensemble, OnnxGraph *g, const OnnxFeatures *x,
                            size_t outputs);

/* Like ensemble_vote. */
OnnxValue ensemble_onnx_vote(const Ensemble *ensemble, OnnxGraph *g, const OnnxFeatures *x);

/* For Algorithm.onnx. */
OnnxOutputs ensemble_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);

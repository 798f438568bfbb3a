/* Features as tensors of an ONNX graph, and the steps of prediction that algorithms share. All
 * arithmetic is in doubles, and so in core operators: those of ai.onnx.ml round to floats. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/algo/onnx_graph.h"

/* Like Features. There are no words. */
typedef struct {
    const Layout *layout;
    OnnxValue numbers;      /* [N, n_numbers], unscaled and NaN where missing; NULL if none */
    const OnnxValue *codes; /* each is [N, 1]; an unseen level has the code after the last */
} OnnxFeatures;

/* Like Outputs. A classifier leaves `labels` NULL if they are the index of the largest value. */
typedef struct {
    OnnxValue values; /* [N, outputs] */
    OnnxValue labels; /* [N, 1], of int64 */
} OnnxOutputs;

/* Like features_pack_rows, with these scales: [N, width]. */
OnnxValue onnx_pack_rows(OnnxGraph *g, const OnnxFeatures *x, const Affine *scales);

/* The product of x with each of `count` rows of `width` weights: [N, count]. */
OnnxValue onnx_dot(OnnxGraph *g, OnnxValue x, const double *weights, size_t count, size_t width);

/* Like features_linear, with these scales: [N, outputs]. */
OnnxValue onnx_linear(OnnxGraph *g, const OnnxFeatures *x, const Affine *scales,
                      const double *weights, const double *intercepts, size_t outputs);

/* Looks up a category in a table that has `width` values for each level: [N, width]. An unseen
 * level has `unseen` for each. */
OnnxValue onnx_by_level(OnnxGraph *g, const OnnxFeatures *x, size_t category, const double *table,
                        size_t width, double unseen);

/* The sum of each row's squares: [N, 1]. */
OnnxValue onnx_squared_norm(OnnxGraph *g, OnnxValue x);

/* slope x + offset. */
OnnxValue onnx_line(OnnxGraph *g, OnnxValue x, double slope, double offset);

OnnxValue onnx_clip(OnnxGraph *g, OnnxValue x, double low, double high);

/* Unlike ONNX Runtime's Sigmoid, it keeps the digits of a small probability. */
OnnxValue onnx_sigmoid(OnnxGraph *g, OnnxValue x);

/* The probabilities for `count` scores in each row. A single score is the log odds of the second of
 * two classes. */
OnnxValue onnx_softmax(OnnxGraph *g, OnnxValue scores, size_t count);

/* Divides each row by its sum. */
OnnxValue onnx_normalise(OnnxGraph *g, OnnxValue odds);

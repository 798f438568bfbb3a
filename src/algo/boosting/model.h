/* Serves, describes and explains boosted trees. */
#pragma once

#include "fitd/algo/explainer.h"

bool boosting_prepare(Estimator *estimator, Error *err);
bool boosting_describe(const Estimator *estimator, Writer *out, Error *err);
bool boosting_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err);
OnnxOutputs boosting_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);
bool boosting_explain(Explainer *explainer, Arena *arena, Error *err);

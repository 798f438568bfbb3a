/* From the machines of pairs of classes to the classes, in an ONNX graph. Each takes [N, pairs] and
 * gives [N, classes]. */
#pragma once

#include "fitd/algo/onnx.h"

/* The scores of one-against-one voting. */
OnnxValue svm_onnx_vote(OnnxGraph *g, OnnxValue decisions, size_t classes);

/* Like couple_pairs. */
OnnxValue svm_onnx_couple(OnnxGraph *g, OnnxValue second_probabilities, size_t classes);

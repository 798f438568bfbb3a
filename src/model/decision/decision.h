/* What comes after a classifier's estimator: its probabilities may be calibrated, and of two
 * classes a threshold may choose the label. */
#pragma once

#include "calibration.h"
#include "fitd/model/recipe.h"

/* {0} changes nothing. */
typedef struct {
    Calibration calibration;
    bool has_threshold;
    double threshold;
    uint32_t positive;
} Decision;

/* The recipe's threshold, with no calibration. */
Decision decision_of(const Recipe *recipe, const Classes *classes);

/* Applies it in place, to rows of `outputs` values. */
void decision_apply(const Decision *decision, Outputs predicted, size_t rows, size_t outputs);

/* The same in an ONNX graph. It always sets the labels. */
OnnxOutputs decision_onnx(const Decision *decision, OnnxGraph *g, OnnxOutputs predicted,
                          size_t outputs);

/* Fails unless the threshold suits a model with these classes and outputs. `field` is blamed. */
bool threshold_check(double threshold, size_t n_classes, bool has_probabilities, const char *field,
                     Error *err);

/* Writes the member `cost`, the mean cost of a row, if the recipe has costs. */
void write_cost(const Recipe *recipe, const LabelledPredictions *predictions, Writer *out);

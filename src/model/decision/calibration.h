/* Corrects a classifier's probabilities, so that of the rows given 0.9 about 90% are of the class.
 *
 * Each class has a curve from the model's log odds to the true log odds. It is a rising linear
 * spline, fitted to held-out predictions by logistic regression. With two knots that is Platt's
 * scaling, and with many it is near isotonic regression; the rows decide how many there are. Two
 * classes share one curve, so the order of the rows stays as it was. The probabilities of more
 * classes are then divided by their sum. */
#pragma once

#include "model/validation/metrics.h"

enum { MAX_KNOTS = 10 };

/* The knots rise. Spare ones repeat the last. */
typedef struct {
    double knots[MAX_KNOTS], values[MAX_KNOTS];
} CalibrationCurve;

typedef struct {
    size_t n_classes; /* 0 if the probabilities stay as they are */
    const CalibrationCurve *curves;
} Calibration;

/* The predictions must be probabilities. The curves go into the arena. */
bool calibration_fit(const LabelledPredictions *held_out, Progress progress, Arena *arena,
                     Calibration *out, Error *err);

/* Corrects one row's probabilities in place, and returns the most probable class. */
uint32_t calibration_apply(Calibration calibration, double *probabilities);

/* Corrects the probabilities in an ONNX graph. */
OnnxValue calibration_onnx(Calibration calibration, OnnxGraph *g, OnnxValue probabilities);

/* For two classes: the corrected log odds of a class, from the model's own. */
double calibrated_log_odds(Calibration calibration, uint32_t class, double log_odds);

bool calibration_store(Calibration calibration, Bundle *record, Error *err);
bool calibration_load(const Bundle *record, const Estimator *estimator, Calibration *out,
                      Error *err);

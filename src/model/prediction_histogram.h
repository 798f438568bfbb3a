/* A histogram of what a model predicts for rows like its training rows, for measuring drift. It is
 * of the predicted number, the anomaly score, the positive class's probability or score, or else of
 * the predicted class or cluster. */
#pragma once

#include "model/model_private.h"
#include "model/validation/metrics.h"

/* Adds the histogram to the model's record. `held_out` is NULL if the model was not validated. A
 * supervised model then gets none, since it predicts its own rows unlike any others. */
bool prediction_histogram_store(const Model *model, const Table *features,
                                const LabelledPredictions *held_out, Error *err);

/* Sets `model->predictions`, if the record has the histogram. */
bool prediction_histogram_load(Model *model, Error *err);

size_t prediction_bin(const Model *model, Outputs outputs, size_t row);

/* Predicts every step-th of the table's first `count` rows in strided order. */
bool predict_sample(const Model *model, const Table *table, size_t count, size_t step,
                    Prediction *out, Error *err);

/* A pipeline is an encoder and the estimator that is fitted to its features. A model has one, and
 * so does each fold of validation. */
#pragma once

#include "fitd/model/predict.h"
#include "model/decision/decision.h"
#include "model/encoder/encoder.h"
#include "model/examples/examples.h"

typedef struct {
    const Algorithm *algorithm;
    Encoder *encoder;
    Bundle *arrays;
    Estimator estimator;
    Decision decision;
} Pipeline;

/* Examples that are encoded for an algorithm, ready to be fitted. It starts as {0}. */
typedef struct {
    Problem problem;
    size_t fit_bytes; /* the algorithm's estimate of its peak */

    /* How the features were made, and what that took. */
    EncoderOptions encoding;
    Arena scratch;
    Warnings warnings;
    double seconds;
} EncodedProblem;

void encoded_problem_clear(EncodedProblem *encoded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EncodedProblem, encoded_problem_clear)

/* Fits the encoder of a pipeline that starts as {0}, and has the algorithm plan the problem. The
 * pipeline borrows the recipe's parameters and the examples' classes. This may be called again with
 * the same examples and another recipe. If that recipe needs the same encoding, the encoder and
 * features are reused. */
bool pipeline_encode(Pipeline *pipeline, const Recipe *recipe, const Examples *examples,
                     EncodedProblem *out, Warnings *warnings, Error *err);

/* The memory of the encoder and of the features that it made. */
size_t pipeline_encoded_bytes(const Pipeline *pipeline, const EncodedProblem *encoded);

bool pipeline_fit(Pipeline *pipeline, EncodedProblem *encoded, Progress progress, Error *err);

/* Prepares the estimator of a pipeline that has its encoder and arrays. */
bool pipeline_prepare(Pipeline *pipeline, ProblemShape shape, Error *err);

/* Like Algorithm.predict, followed by the pipeline's decision. */
bool pipeline_predict_block(const Pipeline *pipeline, const Features *x, Rows rows, Outputs out,
                            Error *err);

/* The results go into the prediction's arena. */
bool pipeline_predict(const Pipeline *pipeline, const Features *x, Progress progress,
                      Prediction *out, Error *err);

void pipeline_clear(Pipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipeline, pipeline_clear)

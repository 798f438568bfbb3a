/* An encoder and the estimator fitted behind it: what a model and each validation fold have. */
#pragma once

#include "fitd/model/predict.h"
#include "model/encoder/encoder.h"
#include "model/examples/examples.h"

typedef struct {
    const Algorithm *algorithm;
    Encoder *encoder;
    Bundle *arrays;
    Estimator estimator;
} Pipeline;

/* What training has in hand between encoding and scoring. It starts as {0}. */
typedef struct {
    Problem problem;
    EncoderOptions encoding;
    Arena scratch; /* holds the features */
    size_t bytes;  /* the estimated peak of the fit */
} Posed;

void posed_clear(Posed *posed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Posed, posed_clear)

/* Fits the encoder of a pipeline that starts as {0}, and has the algorithm check the problem.
 * The pipeline borrows the recipe's parameters and the examples' classes. The same examples may be
 * posed again for another recipe, and are then encoded again only if it needs other features. */
bool pipeline_pose(Pipeline *pipeline, const Recipe *recipe, const Examples *examples, Posed *out,
                   Warnings *warnings, Error *err);

bool pipeline_fit(Pipeline *pipeline, Posed *posed, Progress progress, Error *err);

/* Prepares the estimator of a pipeline that has its encoder and arrays. */
bool pipeline_prepare(Pipeline *pipeline, Shape shape, Error *err);

/* The results go into the prediction's arena. */
bool pipeline_predict(const Pipeline *pipeline, const Features *x, Progress progress,
                      Prediction *out, Error *err);

void pipeline_clear(Pipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipeline, pipeline_clear)

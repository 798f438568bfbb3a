/* Scores and explains rows with a fitted isolation forest.
 *
 * Let h be a row's mean path length in the trees, and s its survival (see extremes.h). With
 * probability 1 - s the first cut isolates the row, so its expected path length is 1 + s (h - 1).
 * The score is 2 ^ -(that length / c(max_samples)), as in the paper. */
#pragma once

#include "algo/trees/ensemble.h"
#include "extremes.h"

/* The training rows' scores are counted in this many equal bins from 0 to 1. */
enum { SCORE_BINS = 50 };

typedef struct {
    Ensemble ensemble; /* first, so that the state also serves trees/query.h */
    Extremes extremes;
    size_t max_samples;
    double average_length; /* c(max_samples) */

    /* These follow from the training rows' scores, so isolation_open does not set them. */
    double threshold, anomaly_fraction;
    const double *histogram;
} IsolationModel;

/* Rows that are all alike score 0.5 but for rounding, which must not flag them. */
#define ANOMALY_MARGIN 1e-12

static inline bool is_anomaly(double score, double threshold)
{
    return score > threshold + ANOMALY_MARGIN;
}

/* Opens as much of the model as isolation_score needs. */
bool isolation_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena,
                    IsolationModel *out, Error *err);

/* Scores at most PREDICT_BLOCK_ROWS rows. */
bool isolation_score(const IsolationModel *model, const Features *x, Rows rows, double *scores,
                     Error *err);

/* These implement the members of Algorithm. */
bool isolation_prepare(Estimator *estimator, Error *err);
bool isolation_describe(const Estimator *estimator, Writer *out, Error *err);
bool isolation_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                       Error *err);
OnnxOutputs isolation_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x);
bool isolation_explain(Explainer *explainer, Arena *arena, Error *err);
bool isolation_write_metrics(const Estimator *estimator, const Problem *problem, Writer *out,
                             double *headline, Error *err);

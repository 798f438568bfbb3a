/* Rows in, predictions or projections out. */
#pragma once

#include "fitd/model/model.h"

typedef struct {
    size_t rows;
    Outputs outputs; /* as the model's estimator describes them */
    Features x;      /* what they were predicted from */

    /* The conformal prediction regions, or NULL if no coverage was asked for. Each row has the two
     * ends of its interval, or a 0 or 1 for each class. */
    double *regions;
    Arena arena;
} Prediction;

void prediction_clear(Prediction *prediction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prediction, prediction_clear)

/* The calls that send rows to a model. */
typedef enum { CALL_PREDICT, CALL_TRANSFORM, CALL_INVERSE, CALL_EXPLAIN, CALL_EVALUATE } ModelCall;

bool model_supports(const Model *model, ModelCall call);

/* Writes the names of the calls and queries that the model answers, such as "predict" and
 * "tree". */
void model_write_calls(const Model *model, Writer *out, const char *key);

/* Fails unless the model supports the call. The error names the calls that it does support. */
bool model_check_call(const Model *model, ModelCall call, Error *err);

/* Predicts or projects a table that begins with the columns of model_schema. `out` starts as {0}.
 */
bool model_predict(const Model *model, const Table *table, Prediction *out, Warnings *warnings,
                   Error *err);

/* Predicts some of the rows that the model's encoder gave, in place of what `out` held. */
bool model_predict_rows(const Model *model, const Features *x, Rows rows, Prediction *out,
                        Error *err);

/* For two classes: relabels each row as positive if its probability or score reaches the threshold,
 * and as the other class if not. */
bool prediction_apply_threshold(const Model *model, Prediction *prediction, double threshold,
                                Error *err);

/* Adds intervals or label sets that contain the true value in about this fraction of rows. The
 * table that was predicted must still be alive. */
bool prediction_apply_coverage(const Model *model, Prediction *prediction, double coverage,
                               Error *err);

/* What a request may ask of predictions; each is NaN for none. */
typedef struct {
    double coverage, threshold;
} PredictOptions;

/* Applies the options that are set. The threshold does not affect the label sets. */
bool prediction_apply_options(const Model *model, Prediction *prediction, PredictOptions options,
                              Error *err);

/* The schema of the projections that CALL_INVERSE takes: a number column for each
 * component. */
const Schema *model_projection_schema(const Model *model);

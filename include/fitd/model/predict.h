/* Rows in, predictions or projections out. */
#pragma once

#include "fitd/model/model.h"

typedef struct {
    size_t rows;
    Outputs outputs; /* as the model's estimator describes them */
    Features x;      /* what they were predicted from */

    /* NULL without a coverage. For each row, its interval's two ends or a 0 or 1 for each class. */
    double *regions;
    Arena arena;
} Prediction;

void prediction_clear(Prediction *prediction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prediction, prediction_clear)

typedef enum { CALL_PREDICT, CALL_TRANSFORM, CALL_INVERSE, CALL_EXPLAIN, CALL_EVALUATE } ModelCall;

bool model_supports(const Model *model, ModelCall call);

/* Lists the calls that it answers, such as "predict" and "tree". */
void model_write_calls(const Model *model, Writer *out, const char *key);

/* Fails, naming the call to make instead, unless the model serves this use. */
bool model_check_call(const Model *model, ModelCall call, Error *err);

/* Predicts or projects a table that begins with the columns of model_schema. `out` starts as {0}.
 */
bool model_predict(const Model *model, const Table *table, Prediction *out, Warnings *warnings,
                   Error *err);

/* Relabels: the positive of two classes wherever its probability or score reaches the threshold. */
bool prediction_apply_threshold(const Model *model, Prediction *prediction, double threshold,
                                Error *err);

/* Adds intervals or label sets that hold the truth in about this share of rows. The table that was
 * predicted must still be alive. */
bool prediction_apply_coverage(const Model *model, Prediction *prediction, double coverage,
                               Error *err);

/* What a request may ask of predictions; each is NaN for none. */
typedef struct {
    double coverage, threshold;
} PredictOptions;

/* Applies whichever are asked for. The threshold has no bearing on the sets. */
bool prediction_apply_options(const Model *model, Prediction *prediction, PredictOptions options,
                              Error *err);

/* The members of a reply to /predict: `predictions`, with `classes` and `probabilities` or
 * `scores`, or with `distances`, and any `intervals` or `sets`. Or the member of a reply to
 * /transform: `projections`. */
bool prediction_write(const Model *model, ModelCall call, const Prediction *prediction, Writer *out,
                      Error *err);

/* One number column for each component, as projections must be read for model_write_inverse. */
const Schema *model_projection_schema(const Model *model);

/* The members `columns` and `rows`: the projections mapped back to the features' own units. */
bool model_write_inverse(const Model *model, const Table *projections, Writer *out, Error *err);

/* The path that every call with rows takes, whatever its protocol: find the model, read the rows
 * and answer, on the connection's thread if that is quick and else on a worker. */
#pragma once

#include "fitd/model/predict.h"
#include "request.h"

/* The query's options. Each call also takes the table reader's. */
typedef enum { DIALECT_STANDARD, DIALECT_INPUT } ReplyDialect;

typedef struct {
    const char *dataset;
    Names keep;
    double coverage, threshold;
    const char *class, *weight;
    ReplyDialect dialect;
} ServingOptions;

extern const ParamTable predict_params, transform_params, explain_params, evaluate_params,
    infer_params;

static inline PredictOptions predict_options_of(const ServingOptions *options)
{
    return (PredictOptions){options->coverage, options->threshold};
}

typedef struct ServingCall ServingCall;

/* The two steps that differ between protocols: reading the rows and writing the results. Each
 * runs with the model loaded, and `read` may be run twice. */
typedef struct {
    bool (*read)(HttpCall *call, ServingCall *serving, Error *err); /* sets the table */
    bool (*answer)(HttpCall *call, ServingCall *serving, Error *err);
} ServingSteps;

struct ServingCall {
    ServingSteps steps;
    ModelCall model_call; /* predict, explain and so on */
    ModelRef ref;
    ServingOptions options;
    Upload upload;
    bool needs_worker; /* even if small; the struct then lasts as long as the call */

    LoadedModel loaded;
    Table *table;
    Table *kept; /* the columns that ?keep= copies into the reply, or NULL */
    Warnings warnings;
    void *state; /* for the steps to use; in the call's arena */
};

void serving_clear(ServingCall *serving);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServingCall, serving_clear)

/* Parses the query: the route's `params`, and the table reader's options. */
bool serving_bind(HttpCall *call, const ParamTable *params, ServingCall *serving, Error *err);

/* Runs the steps, or moves `serving` to a worker that will. */
bool serve(HttpCall *call, ServingCall *serving, Error *err);

/* Whether the rows count as served traffic. Those sent to evaluate or explain a model do not. */
static inline bool counts_toward_drift(ModelCall model_call)
{
    return model_call == CALL_PREDICT || model_call == CALL_TRANSFORM;
}

/* The columns that the call's table must have. */
const Schema *serving_schema(const ServingCall *serving);

/* Predicts or projects the table as the options say, and counts its rows towards drift. */
bool serving_predict(ServingCall *serving, Prediction *out, Error *err);

/* An `answer` step that writes CSV: the kept columns, and then the results. The reply outlasts the
 * step, so `needs_worker` must be set. */
bool answer_in_csv(HttpCall *call, ServingCall *serving, Error *err);

/* The path that every call with rows takes, whatever its protocol: find the model, read the rows
 * and answer, on the connection's thread if that is quick and else on a worker. */
#pragma once

#include "fitd/model/predict.h"
#include "request.h"
#include "serving_options.h"

typedef struct Serving Serving;

/* How a call's rows come and its results go. Each step runs with the model loaded, and `read` may
 * be repeated. */
typedef struct {
    bool (*read)(HttpCall *call, Serving *serving, Error *err); /* sets the table */
    bool (*answer)(HttpCall *call, Serving *serving, Error *err);
} ServingSteps;

struct Serving {
    ServingSteps steps;
    ModelUse use;
    ModelRef ref;
    ServingOptions options;
    Upload upload;
    bool needs_worker; /* however small it is; it then lasts as long as the call */

    LoadedModel loaded;
    Table *table;
    Table *kept; /* the last columns of the table; NULL if the request keeps none */
    Warnings warnings;
    void *state; /* the steps' own, in the call's arena */
};

void serving_clear(Serving *serving);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Serving, serving_clear)

/* Reads the query, of which `own` has the part that is not the reader's. */
bool serving_bind(HttpCall *call, const ParamTable *own, Serving *serving, Error *err);

/* Runs the steps, or moves `serving` to a worker that will. */
bool serve(HttpCall *call, Serving *serving, Error *err);

/* Whether its rows are the model's traffic, as against a look at the model itself. */
static inline bool is_traffic(ModelUse use)
{
    return use == USE_PREDICT || use == USE_TRANSFORM;
}

/* The columns that its use of the loaded model calls for. */
const Schema *serving_schema(const Serving *serving);

/* Predicts or projects the table as the options say, and counts its rows towards drift. */
bool serving_predict(Serving *serving, Prediction *out, Error *err);

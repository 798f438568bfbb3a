/* The path that every call with rows takes, whatever its protocol: find the model, read the rows
 * and answer, on the connection's thread if that is quick and else on a worker. */
#pragma once

#include "fitd/model/results.h"
#include "fitd/service/datasets.h"
#include "fitd/service/log_recorder.h"
#include "request.h"

/* The query's options. Each call also takes the table reader's. */
typedef enum { DIALECT_STANDARD, DIALECT_INPUT } ReplyDialect;
typedef enum { ON_ERROR_FAIL, ON_ERROR_SKIP } OnError;

typedef struct {
    const char *dataset;
    const ParamTree *where;
    Names keep;
    double coverage, threshold;
    const char *class, *weight, *by, *target;
    ReplyDialect dialect;
    int64_t top, reasons;
    OnError on_error;
    bool record;
} ServingOptions;

extern const ParamTable predict_params, transform_params, inverse_params, explain_params,
    evaluate_params, infer_params, drift_params;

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
    bool as_csv;
    bool streams;      /* a long reply is sent in parts; this needs a worker */
    bool needs_worker; /* even if small; the struct then lasts as long as the call */

    LoadedModel loaded;
    Table *table; /* the good rows */
    Table *kept;  /* the columns that ?keep= copies into the reply, or NULL */
    RowFaults faults;
    bool can_skip;   /* the route takes on_error */
    Arena arena;     /* for the results */
    LogRecorder log; /* a `read` step reads the keys that it asks for */
    Warnings warnings;
    void *state; /* for the steps to use; in the call's arena */
};

void serving_clear(ServingCall *serving);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServingCall, serving_clear)

/* Parses the query: the route's `params`, and the table reader's options. */
bool serving_bind(HttpCall *call, const ParamTable *params, ServingCall *serving, Error *err);

/* Runs the steps, or moves `serving` to a worker that will. */
bool serve(HttpCall *call, ServingCall *serving, Error *err);

/* Loads the rows that ?dataset= and ?where= name. Without a data set, `out` stays empty. */
bool open_named_rows(HttpCall *call, const char *dataset, const ParamTree *where, Dataset *out,
                     Error *err);

/* The columns that the call's table must have. */
const Schema *serving_schema(const ServingCall *serving);

/* Sets `out` to the labelled schema under another target's name, if the call needs that. `stored`
 * is the table of a data set, or NULL if the rows are in the body. */
bool schema_for_target(const ServingCall *serving, const Table *stored, Schema **out, Error *err);

/* Every prediction that is served, in any protocol, begins here. The results last as long as
 * `serving`. */
bool serving_open_results(ServingCall *serving, Results **out, Error *err);

/* A `read` step that takes the rows from the body, or from the data set that the options name. */
bool read_serving_rows(HttpCall *call, ServingCall *serving, Error *err);

/* An `answer` step that writes the kept columns and the results. */
bool answer_with_results(HttpCall *call, ServingCall *serving, Error *err);

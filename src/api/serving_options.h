/* The query options of the calls that take rows. Each call also takes the table reader's
 * options. */
#pragma once

#include "fitd/model/predict.h"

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

/* Scores a model that has a target on labelled rows. */
#pragma once

#include "fitd/model/model.h"

/* The schema of the rows that model_write_evaluation takes: the features and then the target. */
const Schema *model_labelled_schema(const Model *model);

/* The name of the column of weights that the model was trained with, or NULL. */
const char *model_weight(const Model *model);

/* The columns that these name may follow the schema's in the table. */
typedef struct {
    const char *weight; /* or NULL */
    const char *by;     /* a column whose values divide the rows into groups, or NULL */
    double threshold;   /* NaN for the model's own */
} EvaluationOptions;

/* Writes the members `rows`, `weight`, `metrics` and `baseline`, with `classes` for a classifier
 * and any `groups`. */
bool model_write_evaluation(const Model *model, const Table *labelled, EvaluationOptions options,
                            Writer *out, Warnings *warnings, Error *err);

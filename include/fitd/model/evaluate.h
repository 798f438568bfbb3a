/* Scores a model that has a target on labelled rows. */
#pragma once

#include "fitd/model/model.h"

/* The schema of the rows that model_write_evaluation takes: the features and then the target. */
const Schema *model_labelled_schema(const Model *model);

/* The name of the column of weights that the model was trained with, or NULL. */
const char *model_weight(const Model *model);

/* Writes the members `rows`, `weight`, `metrics` and `baseline`, with `classes` for a classifier.
 * `weight` names a column of the table, which may follow the schema's, or is NULL. `threshold` is
 * NaN for none. */
bool model_write_evaluation(const Model *model, const Table *labelled, const char *weight,
                            double threshold, Writer *out, Warnings *warnings, Error *err);

/* Scores a model that has a target on labelled rows. */
#pragma once

#include "fitd/model/model.h"

/* The schema of the rows that model_write_evaluation takes: the features and then the target. */
const Schema *model_labelled_schema(const Model *model);

/* Writes the members `rows`, `metrics` and `baseline`, with `classes` for a classifier. `threshold`
 * is NaN for none. */
bool model_write_evaluation(const Model *model, const Table *labelled, double threshold,
                            Writer *out, Warnings *warnings, Error *err);

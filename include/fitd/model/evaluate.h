/* Scores a model that has a target on labelled rows. */
#pragma once

#include "fitd/model/model.h"

/* The feature columns and then the target, as rows must be read for model_write_evaluation. */
const Schema *model_labelled_schema(const Model *model);

/* The members `rows`, `metrics` and `baseline`, with `classes` for a classifier. `threshold` is NaN
 * for none. */
bool model_write_evaluation(const Model *model, const Table *labelled, double threshold,
                            Writer *out, Warnings *warnings, Error *err);

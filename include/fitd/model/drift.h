/* Compares the rows that a model has lately served with those that it was trained on. Only counts
 * are kept, and they last as long as the Model does. Any thread may make these calls, and none of
 * them waits for another. */
#pragma once

#include "fitd/model/model.h"

enum { DRIFT_MIN_ROWS = 100 };

typedef struct {
    double psi, threshold; /* NaN on fewer than DRIFT_MIN_ROWS */
    bool drifted;
} Drift;

/* Counts the rows of a table that begins with the columns of model_schema. */
void model_observe(const Model *model, const Table *table);

/* Whether the model predicts or transforms rows, and so can measure their drift. */
bool model_tracks_drift(const Model *model);

/* For a model that tracks drift: the number of rows in its window, and the drift of one column of
 * model_schema. */
size_t model_recent_rows(const Model *model);
Drift model_drift(const Model *model, size_t column);

/* Writes the members `rows`, `minimum_rows`, `features` and `warnings`. */
bool model_write_drift(const Model *model, Writer *out, Error *err);

/* Intervals and label sets that hold the truth in a chosen share of rows. */
#pragma once

#include "metrics.h"

/* How far the held-out predictions missed. With no rows, the model was not validated. */
typedef struct {
    size_t rows;
    const double *scores; /* rising: all of them, or those at evenly spaced ranks */
    size_t count;
} Calibration;

/* `held_out` may be NULL. */
bool calibration_store(const Scorecard *held_out, Bundle *record, Error *err);
bool calibration_load(const Bundle *record, Calibration *out, Error *err);

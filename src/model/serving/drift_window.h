/* What drift.c keeps for a model: the only part of it that changes. */
#pragma once

#include "model/histograms.h"

typedef struct DriftWindow DriftWindow;

/* It starts with no rows, lives in the arena and borrows the histograms. */
bool drift_window_open(const FeatureHistogram *histograms, size_t width, Arena *arena,
                       DriftWindow **out, Error *err);

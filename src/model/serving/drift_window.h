/* The counts of a model's recently served rows, which are the only part of a model that changes. */
#pragma once

#include "model/histograms.h"

typedef struct DriftWindow DriftWindow;

/* The window starts with no rows, lives in the arena, and borrows the histograms. */
bool drift_window_open(const FeatureHistogram *histograms, size_t width, Arena *arena,
                       DriftWindow **out, Error *err);

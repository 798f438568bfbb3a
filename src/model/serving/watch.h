/* What drift.c keeps for a model: the only part of it that changes. */
#pragma once

#include "model/histograms.h"

typedef struct Watch Watch;

/* It starts with no rows, lives in the arena and borrows the histograms. */
bool watch_open(const Histogram *histograms, size_t width, Arena *arena, Watch **out, Error *err);

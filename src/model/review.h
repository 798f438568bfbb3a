/* The warnings that a careful reviewer would give about a supervised model. */
#pragma once

#include "training.h"

bool review_training(Training *training, Error *err);

/* Looks for a column that by itself, or by being empty, gives the target away. */
bool review_leaks(const Examples *examples, uint64_t seed, Warnings *warnings, Error *err);

/* The warnings that a careful reviewer would give about a supervised model. */
#pragma once

#include "training.h"

bool diagnose_training(Training *training, Error *err);

/* Lists the columns that by themselves, or by being empty, give the target away. */
bool find_leaks(const Examples *examples, uint64_t seed, Arena *results, Names *out,
                Warnings *warnings, Error *err);

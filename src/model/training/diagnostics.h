/* Warns of likely problems with a supervised model: leaks, missed classes, shuffled dates, and
 * scores that are no better than the baseline's. */
#pragma once

#include "training.h"

bool diagnose_training(Training *training, Error *err);

/* Lists the columns that leak the target, by their values or by which of their cells are
 * missing. */
bool find_leaks(const Examples *examples, uint64_t seed, Arena *results, Names *out,
                Warnings *warnings, Error *err);

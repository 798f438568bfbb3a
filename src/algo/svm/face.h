#pragma once

#include "working_set.h"

/* Improves a loaded working set by moving all its free members at once, spending about as much work
 * as it is allowed. Returns the work done. */
size_t face_optimise(WorkingSet *set, const Dual *dual, double tolerance, size_t allowed);

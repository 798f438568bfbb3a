/* Conjugate gradients on the free variables of a working set, for when SMO is slow. With the
 * others fixed, they move on one face of the box of bounds. */
#pragma once

#include "working_set.h"

/* Improves a loaded working set by moving all its free members at once. It does about `allowed`
 * work at most, and returns the work done. */
size_t face_optimise(WorkingSet *set, const Dual *dual, double tolerance, size_t allowed);

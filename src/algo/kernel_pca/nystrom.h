/* Kernel PCA of many rows, on axes that are combinations of a sample of them. */
#pragma once

#include "spectrum.h"

enum { LANDMARKS = 2000 };

/* Draws LANDMARKS of the rows, of which there are more. */
bool nystrom_landmarks(const Problem *problem, Arena *arena, Subset *out, Error *err);

/* Fills a new spectrum over the landmarks, whose eigenvalues are those of all the rows. */
bool nystrom_find(const Problem *problem, const KernelSpace *space, Subset landmarks, Spectrum *out,
                  Error *err);
size_t nystrom_bytes(const Features *x, size_t count);

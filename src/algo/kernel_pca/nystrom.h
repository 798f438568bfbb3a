/* Kernel PCA of many rows, on axes that are combinations of a sample of them. */
#pragma once

#include "spectrum.h"

enum { LANDMARKS = 2000 };

/* Draws LANDMARKS rows at random. The problem must have more rows than that. */
bool nystrom_landmarks(const Problem *problem, Arena *arena, Subset *out, Error *err);

/* Fills a spectrum from spectrum_new. Its coefficients are over the landmarks, and its eigenvalues
 * are those of all the rows. */
bool nystrom_find(const Problem *problem, const KernelSpace *space, Subset landmarks, Spectrum *out,
                  Error *err);
size_t nystrom_bytes(const Features *x, size_t count);

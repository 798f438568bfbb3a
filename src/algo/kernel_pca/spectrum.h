/* The principal axes of some points in a kernel's feature space. */
#pragma once

#include "fitd/algo/kernel.h"

/* A point x projects on axis k to intercepts[k] + sum over members m of
 * coefficients[k * members + m] K(x, m). An axis with no variance is all zeros. */
typedef struct {
    size_t count;
    double *eigenvalues, *coefficients, *intercepts;
    bool converged;
} Spectrum;

bool spectrum_new(size_t count, size_t members, Arena *arena, Spectrum *out, Error *err);

/* Fills a spectrum from spectrum_new, whose count of axes is at most the number of members. */
bool spectrum_find(const KernelSpace *space, Subset members, uint64_t seed, Progress progress,
                   Spectrum *out, Error *err);
size_t spectrum_bytes(size_t count, size_t members, size_t width);

/* When an axis is given its sign, projections whose sizes differ by less than this fraction count
 * as tied. */
#define TIED_PROJECTIONS 1e-7

/* The rest is for many rows, whose axes are combinations of a sample of them: see nystrom.c. */
enum { LANDMARKS = 2000 };

/* Draws LANDMARKS rows at random. The problem must have more rows than that. */
bool nystrom_landmarks(const Problem *problem, Arena *arena, Subset *out, Error *err);

/* Fills a spectrum from spectrum_new. Its coefficients are over the landmarks, and its eigenvalues
 * are those of all the rows. */
bool nystrom_find(const Problem *problem, const KernelSpace *space, Subset landmarks, Spectrum *out,
                  Error *err);
size_t nystrom_bytes(const Features *x, size_t count);

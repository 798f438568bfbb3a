/* Seeded samples of the training rows. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/math/rng.h"

/* The seed's streams for samples, far from those of the restarts. */
#define SILHOUETTE_STREAM UINT64_MAX
#define CHOICE_STREAM (UINT64_MAX - 1)

/* Lists `count` of `total` rows, in rising order. */
void sample_draw(Rng rng, size_t total, size_t count, uint32_t *rows);

/* The most that a copy of `count` rows takes. */
size_t sample_bytes(const Features *x, size_t count);

/* A copy of `count` of the rows. */
bool sample_copy(const Features *x, Rng rng, size_t count, Arena *arena, Features *out, Error *err);

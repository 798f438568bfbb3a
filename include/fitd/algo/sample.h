/* Samples of a table's rows. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/math/rng.h"

/* The most rows that a scatter plot shows. */
enum { MAX_PLOTTED_ROWS = 1000 };

typedef struct {
    uint32_t *rows;
    size_t count;
} Sample;

/* Picks at most `max_rows` of `total` rows, in ascending order, and always the same ones. One is
 * drawn from each equal stretch of the table, so that neither a sorted nor a periodic file
 * biases the sample. */
bool sample_evenly(size_t total, size_t max_rows, Arena *arena, Sample *out, Error *err);

/* Picks a simple random sample of at most `max_rows` of `total` rows, in ascending order. */
bool sample_at_random(size_t total, size_t max_rows, Rng rng, Arena *arena, Sample *out,
                      Error *err);

/* The features of `x`, except that those of one source column are the donors': row i takes them
 * from row donor_rows[i]. The result points into `x` and the arena. */
bool features_replace_column(const Features *x, size_t source, const Features *donors,
                             const uint32_t *donor_rows, Arena *arena, Features *out, Error *err);

/* A copy of the sample's features. */
bool sample_features(const Features *x, Sample sample, Arena *arena, Features *out, Error *err);

/* Sums of products of the features, in parallel and with the same bits on any number of threads.
 * Levels and words stay sparse throughout. */
#pragma once

#include "fitd/algo/features.h"
#include "fitd/base/progress.h"

/* The matrix Z = [X 1 y]: the features, a column of ones and, unless it is NULL, a target. */
typedef struct {
    Features x;
    const double *target;
    Affine target_map;
} Design;

static inline size_t design_ones(const Design *design)
{
    return design->x.layout->width;
}

static inline size_t design_target(const Design *design)
{
    return design->x.layout->width + 1;
}

static inline size_t design_order(const Design *design)
{
    return design->x.layout->width + (design->target ? 2 : 1);
}

/* Fills the square `out` with Z'Z. */
bool gram_of(const Design *design, Progress progress, double *out, Error *err);

/* The most memory that gram_of takes, beside its result. */
size_t gram_bytes(const Features *x);

/* For `count` vectors that lie end to end: scores = X weights, and sums = X' factors. */
bool features_times(const Features *x, const double *weights, size_t count, double *scores,
                    Error *err);
bool features_transposed_times(const Features *x, const double *factors, size_t count, double *sums,
                               Error *err);
size_t features_times_bytes(const Features *x, size_t count);

/* Subtracts the mean from the values, and returns it. */
double centre(double *values, size_t count);

/* The power of two that brings `spread` near 1. Multiplying by it rounds nothing. */
double exact_factor(double spread);

/* Refuses a column so wide that its values cannot be measured from their mean. */
bool require_centrable(Moments moments, const char *name, Error *err);

/* Runs of rows, chosen by the data alone, that each keep a partial result. */
typedef struct {
    size_t rows, count;
} Parts;

/* Parts of at least `least_rows`, whose results of `bytes` each stay modest in all. */
Parts parts_of(size_t rows, size_t least_rows, size_t bytes);

static inline Rows part_rows(Parts parts, size_t index)
{
    size_t first = parts.rows * index / parts.count;
    return (Rows){first, parts.rows * (index + 1) / parts.count - first};
}

/* The index-th run of at most `chunk` among these rows. */
static inline Rows rows_within(Rows rows, size_t chunk, size_t index)
{
    Rows run = rows_chunk(rows.count, chunk, index);
    return (Rows){rows.first + run.first, run.count};
}

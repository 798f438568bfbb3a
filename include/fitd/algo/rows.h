/* Ranges of rows, and ways to divide them that depend only on the data, never on the number of
 * threads. */
#pragma once

#include "fitd/base/arena.h"

typedef struct {
    size_t first, count;
} Rows;

/* The index-th chunk of `total` rows. Only the last has fewer than `chunk`. */
static inline Rows rows_chunk(size_t total, size_t chunk, size_t index)
{
    return (Rows){index * chunk, MIN(chunk, total - index * chunk)};
}

/* The index-th chunk of a range of rows. */
static inline Rows rows_within(Rows rows, size_t chunk, size_t index)
{
    Rows run = rows_chunk(rows.count, chunk, index);
    return (Rows){rows.first + run.first, run.count};
}

/* A division of the rows into `count` equal parts. Each part computes a partial result, and
 * these are combined in order. */
typedef struct {
    size_t rows, count;
} Parts;

/* Chooses parts of at least `min_rows` rows, and few enough that their partial results, of
 * `bytes` each, fit in 64 MB. The count is a power of two, which divides evenly among the usual
 * numbers of threads. */
static inline Parts row_parts_of(size_t rows, size_t min_rows, size_t bytes)
{
    const size_t max_parts = 64, max_bytes = 64 << 20;
    size_t limit = MIN(rows / min_rows, max_bytes / MAX(bytes, 1)), count = 1;
    while (count < max_parts && count * 2 <= limit)
        count *= 2;
    return (Parts){rows, count};
}

static inline Rows part_rows(Parts parts, size_t index)
{
    size_t first = parts.rows * index / parts.count;
    return (Rows){first, parts.rows * (index + 1) / parts.count - first};
}

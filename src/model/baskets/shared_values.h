/* How some columns share their values, measured on a sample of the rows. */
#pragma once

#include "fitd/table/table.h"

/* Rating scales go no higher, and start at 0 or 1. */
enum { MAX_SCALE_TOP = 10 };

typedef struct {
    size_t rows, cells; /* in the sample; placeholders are not counted as cells */
    size_t size;        /* distinct values */
    size_t scale_words; /* distinct values such as "agree"; 0 if there are too many for a scale */
    bool pads_with_0;   /* 0 only ever follows a row's other values, so it is padding */
    size_t zeros;       /* cells that are 0 */
    size_t short_rows;  /* with an empty column */
    size_t rows_with_holes; /* with an empty column before a filled one */
    size_t shared_cells;    /* whose value is in another column too */
    const bool *is_shared;  /* for each column, whether over a tenth of its cells are shared */

    /* The chance that two cells of different rows are equal, in one column and in two. */
    double match_within, match_across;

    /* The pairs of equal cells in a row, and how many independent columns would give. */
    double repeats, expected_repeats;
} SharedValues;

bool shared_values_of(const Table *table, const size_t *columns, size_t count, Arena *arena,
                      SharedValues *out, Error *err);

/* Each attribute is sorted once and replaced by small codes that order as its values do. */
#pragma once

#include "fitd/algo/algorithm.h"

/* The least and greatest of the values that share a code. */
typedef struct {
    double low, high;
} Bin;

/* Bands are runs of codes with about equal rows, for histogram.h. The last is for the missing
 * alone, and stays so when bands are merged by a shift of up to MAX_BAND_SHIFT bits. */
enum { BANDS = 256, MAX_BAND_SHIFT = 4 };

typedef struct {
    uint8_t *narrow; /* a code for each row, if they fit in a byte */
    uint32_t *wide;  /* otherwise */
    uint8_t *bands;  /* for each row, of a number with wide codes */
    uint32_t n_codes;
    uint32_t missing; /* the last code, or NO_CODE if no number is missing */
    bool is_category;
    const Bin *bins;       /* the values of each code; NULL for many codes of one value each */
    const double *numbers; /* by row of the table, where there are no bins */
} Ranks;

static inline uint32_t rank_at(const Ranks *ranks, size_t row)
{
    return ranks->narrow ? ranks->narrow[row] : ranks->wide[row];
}

/* One Ranks for each attribute. A number with more than `max_bins` values has them gathered into
 * bins of about equal rows. */
bool ranks_new(const Features *x, size_t max_bins, Progress progress, Arena *arena,
               const Ranks **out, Error *err);

/* Row i takes the codes that row from[i] had. */
bool ranks_reorder(const Ranks *ranks, size_t n_attributes, const uint32_t *from, size_t rows,
                   Error *err);

double ranks_bytes(const Features *x, size_t max_bins);

/* Converts a run of short decimal numbers from text, a vector of them at a time. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>

/* This many bytes before the text must be readable. */
enum { DECIMALS_LEAD = 8 };

typedef struct {
    /* Reads up to `most` items of a JSON array into columns[0][row], columns[1][row] and so on,
     * each correctly rounded, and returns how many. `*text` is at the bracket or comma before the
     * first, and moves to the end of the last. An item must be a number with no exponent, at most
     * eight decimals, and at most seven bytes before its point, the first of which may be a space.
     * It stops before any other item, and may stop early near `end`. */
    size_t (*read)(const char **text, const char *end, double *const *columns, size_t most,
                   size_t row);
} DecimalKernels;

KERNEL_FAMILY(DecimalKernels, decimal_kernels)

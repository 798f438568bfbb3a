/* Vector kernels for delimited text: finding its lines and cells, and converting the plainest
 * numbers. */
#pragma once

#include "fitd/base/text.h"
#include "fitd/math/isa.h"

enum {
    SPLIT_SPARE_CELLS = 8, /* may be overwritten after those that are found */
    DECIMAL_PADDING = 16,  /* the bytes that are read from the start of a cell, however short */
    DECIMALS_AT_ONCE = 32,
};

/* What is true of at least one of the numbers. */
enum {
    DECIMALS_NEGATIVE = 1 << 0,
    DECIMALS_NONZERO = 1 << 1,
    DECIMALS_ZERO_PADDED = 1 << 2, /* 007 */
    DECIMALS_AMBIGUOUS = 1 << 3,   /* 1.234 or 123.456, whose point could separate thousands */
    DECIMALS_FRACTION = 1 << 4,    /* any other number with a point */
};

typedef struct {
    size_t count;
    unsigned traits;
} DecimalsRead;

typedef struct {
    /* The length of a start of the text that is all ASCII with no NUL. It stops at most 63 bytes
     * short of the longest. */
    size_t (*ascii_length)(Text text);

    /* LF, CR, CR LF and CR CR LF each end one line. */
    size_t (*count_line_ends)(Text text);

    /* Lists the cells that end at a delimiter within `slice`, and returns their number. The first
     * begins at `*start`, which is moved past the last. Bytes up to `limit` may be read. */
    size_t (*split)(Text slice, const char *limit, char delimiter, const char **start, Text *cells);

    /* Converts DECIMALS_AT_ONCE cells that lie `stride` apart, with correct rounding. It takes an
     * optional minus sign, and then either 1 to 7 digits, or 1 to 6 digits with a point and a
     * fraction, in at most 15 bytes altogether. Any other cell gives NaN, and is not counted. */
    DecimalsRead (*read_decimals)(const Text *cells, size_t stride, double *values);

    /* Whether the vectors are wide enough for read_decimals to be worth calling. */
    bool beats_plain_loop;
} DelimitedKernels;

KERNEL_FAMILY(DelimitedKernels, delimited_kernels)

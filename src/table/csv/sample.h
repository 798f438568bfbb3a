/* The shapes of a CSV's first records, from which its layout is judged. */
#pragma once

#include "splitter.h"

enum { SAMPLE_RECORDS = 40, SAMPLE_BYTES = 1 << 18 };

typedef struct {
    const char *start;
    size_t width;
    size_t filled; /* cells that are not empty */
    size_t values; /* numbers and dates among them */
    size_t words;
    bool below_gap; /* of blank lines */
    bool holed;     /* an empty cell comes before a filled one */
} Shape;

typedef struct {
    Shape shapes[SAMPLE_RECORDS];
    size_t count;
    size_t usual_width; /* the commonest above 1, or 0 */
    size_t agreeing;    /* the records that have it */
} Sample;

/* `values` and `words` stay 0 without `count_words`. A record that cannot be split ends the sample;
 * reading the rows will report it. */
void sample_lines(Text lines, Dialect dialect, bool count_words, Sample *sample);

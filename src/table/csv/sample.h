/* Measures a CSV's first records, from which its layout is inferred. */
#pragma once

#include "splitter.h"

enum { SAMPLE_RECORDS = 40, SAMPLE_BYTES = 1 << 18 };

typedef struct {
    const char *start;
    size_t width;
    size_t filled; /* cells that are not empty */
    size_t values; /* numbers and dates among them */
    size_t words;
    bool after_blank_line; /* blank lines come just before it */
    bool has_inner_empty;  /* an empty cell comes before a filled one */
} RecordShape;

typedef struct {
    RecordShape shapes[SAMPLE_RECORDS];
    size_t count;
    size_t usual_width; /* the commonest width above 1, or 0 */
    size_t agreeing;    /* how many records have that width */
} CsvSample;

/* `values` and `words` stay 0 without `count_words`. A record that cannot be split ends the sample;
 * reading the rows will report it. */
void sample_lines(Text lines, CsvDialect dialect, bool count_words, CsvSample *sample);

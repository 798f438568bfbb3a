/* Generated tables and request bodies. */
#pragma once

#include "test.h"

/* A CSV of `rows` lines that `write_row` prints, without their line ends. It lasts until the test
 * ends. */
const char *generated_csv(const char *header, size_t rows, uint64_t seed,
                          void (*write_row)(GString *csv, size_t row, Rng *rng));

/* `header`, then `count` copies of `piece`. It lasts until the test ends. */
const char *repeated_text(const char *header, const char *piece, size_t count);

/* The text compressed with gzip. It lasts until the test ends. */
Text gzipped(Text plain);

/* For the header "a,b,y": y is "in" inside a circle and else "out", which no line can separate. */
void circle_row(GString *csv, size_t row, Rng *rng);

/* For the header "a,b,y": y alternates, and has nothing to do with a or b. */
void noise_row(GString *csv, size_t row, Rng *rng);

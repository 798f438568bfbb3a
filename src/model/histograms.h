/* A small histogram of each feature column's training values, for measuring drift and suggesting
 * typical values. */
#pragma once

#include "fitd/table/tags.h"
#include "model/encoder/encoder.h"

#include <math.h>

enum { VALUE_BINS = 16, EDGES = VALUE_BINS - 1, MISSING_BIN = VALUE_BINS, BINS };
enum { HISTOGRAM_ROWS = 10000 }; /* more training rows than this are sampled */

typedef struct {
    /* For numbers, and for the lengths of texts: where each bin after the first begins. */
    const double *edges;

    /* For categories: the common levels, whose codes are their bins, and all the levels that
     * training saw. */
    const Dictionary *common;
    const LevelIndex *seen;

    /* For tags, which are hashed to the bins. A row counts in the bin of one of its tags. */
    char separator;

    const uint32_t *counts;
} FeatureHistogram;

bool histograms_store(const Table *features, Bundle *record, Error *err);

/* Sets the first edges, for bins of about equal counts between one for the values below these and
 * one for those above. There must be a value, and none may be NaN. */
bool histogram_place_edges(const double *values, size_t count, double edges[EDGES], Error *err);

/* Loads a histogram for each of the encoder's columns. They point into the encoder, the record and
 * the arena. */
bool histograms_load(const Bundle *record, const Encoder *encoder, Arena *arena,
                     const FeatureHistogram **out, Error *err);

/* A round number in the bin of the median, given the column's range. */
double histogram_typical_number(const FeatureHistogram *histogram, double min, double max);

/* Lists the levels that have bins, commonest first, and returns how many. */
size_t histogram_common_levels(const FeatureHistogram *histogram, Text out[VALUE_BINS]);

size_t histogram_level_bin(const FeatureHistogram *histogram, Text level);

static inline size_t histogram_number_bin(const FeatureHistogram *histogram, double number)
{
    size_t bin = 0;
#pragma GCC unroll 4
    for (size_t step = VALUE_BINS / 2; step > 0; step /= 2)
        bin += step * (number >= histogram->edges[bin + step - 1]);
    return isnan(number) ? MISSING_BIN : bin;
}

/* Later rows naturally have later dates, so a date's histogram only counts whether it is
 * missing. */
static inline size_t histogram_bin(const FeatureHistogram *histogram, const Column *column,
                                   size_t row)
{
    if (column->type == COLUMN_NUMBER)
        return histogram_number_bin(histogram, column->numbers[row]);
    if (column->type == COLUMN_DATE)
        return isnan(column->numbers[row]) ? MISSING_BIN : 0;
    if (column->codes[row] == NO_CODE)
        return MISSING_BIN;
    Text cell = dictionary_text(column->levels, column->codes[row]);
    if (histogram->separator)
        return tags_sample_hash(cell, histogram->separator) % VALUE_BINS;
    return column->type == COLUMN_TEXT ? histogram_number_bin(histogram, (double)cell.length)
                                       : histogram_level_bin(histogram, cell);
}

/* Visits each of a table's rows once, in an order of which any stretch is spread evenly over the
 * table. So the first rows visited are a fair sample, even of a sorted file. It steps between short
 * runs of neighbouring rows, because those share a cache line. */
enum { STRIDED_RUN = 8 };

typedef struct {
    size_t rows, next;
    size_t runs, step;
} StridedOrder;

StridedOrder strided_order_of(size_t rows);

static inline uint32_t strided_order_next(StridedOrder *order)
{
    size_t row = order->next++;
    if (order->next % STRIDED_RUN == 0 || order->next == order->rows)
        order->next = (row / STRIDED_RUN + order->step) % order->runs * STRIDED_RUN;
    return (uint32_t)row;
}

/* Finds duplicate rows, such as a retried append or oversampling makes. */
#pragma once

#include "model/examples/partition.h"

/* Duplicates are looked for in each of these subsets of the feature columns. */
typedef enum {
    SUBSET_ALL,

    /* A duplicate may differ in a time of loading, a batch or a counter. In the next two subsets,
     * equal rows must also have equal y. */
    SUBSET_WITHOUT_BOOKKEEPING,
    SUBSET_MEASUREMENTS, /* texts, and numbers with fractions */
    SUBSET_COUNT
} ColumnSubset;

/* Groups the rows that are equal in the subset of columns, unless chance explains that. Each other
 * row is in no group or alone in one, and there may be no groups at all. `hashes` are the rows'
 * hashes over all the features. */
bool duplicates_find(const Table *features, ColumnSubset subset, const uint64_t *hashes,
                     const double *y, Arena *arena, Partition *out, Error *err);

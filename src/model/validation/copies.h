/* Finds the rows that are copies of one another, as a retried append or oversampling makes them. */
#pragma once

#include "model/examples/partition.h"

/* Copies are sought in each of these views of the features. */
typedef enum {
    SUBSET_ALL,

    /* A copy may differ in a time of loading, a batch or a counter. In these views, equal rows must
     * also have equal answers. */
    SUBSET_WITHOUT_BOOKKEEPING,
    SUBSET_MEASUREMENTS, /* texts, and numbers with fractions */
    SUBSET_COUNT
} ColumnSubset;

/* Groups rows that are equal in the view, unless chance explains that. Other rows are in no group,
 * or alone in one; there may be no groups at all. `hashes` are those of all the features. */
bool copies_find(const Table *features, ColumnSubset view, const uint64_t *hashes,
                 const double *answers, Arena *arena, Partition *out, Error *err);

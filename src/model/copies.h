/* Finds the rows that are copies of one another, as a retried append or oversampling makes them. */
#pragma once

#include "partition.h"

/* Groups rows whose features are equal, unless chance explains that. Other rows are in no group, or
 * alone in one. `hashes` are those of the features. */
bool copies_find(const Table *features, const uint64_t *hashes, const double *answers, Arena *arena,
                 Partition *out, Error *err);

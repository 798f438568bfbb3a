/* Chooses which levels or words get a column of their own. */
#pragma once

#include "fitd/base/bundle.h"

typedef struct {
    const char *name;
    size_t rows; /* how many rows it occurs in */
} Term;

/* Moves to the front the commonest terms, at most `max_terms` and each in at least `min_rows` rows,
 * and returns how many those are. Each of the two groups ends up in order of name. */
size_t terms_keep_commonest(Term *terms, size_t count, size_t max_terms, size_t min_rows);

bool terms_store(const Term *terms, size_t count, Bundle *arrays, const char *name, Error *err);

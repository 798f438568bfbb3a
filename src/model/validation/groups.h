/* Finds the rows that validation must not part. A model that trains on one of them has all but seen
 * the others, and would score far better on them than on fresh rows. */
#pragma once

#include "model/examples/examples.h"

typedef struct {
    const uint32_t *of_row; /* numbered in order of their first rows; NULL if each row is alone */
    size_t count;
    const char *column; /* the first whose values joined rows, or NULL */
    size_t copies;      /* the rows that were joined to others for being equal to them */
} Groups;

/* Joins the rows that share a value of `column`, unless that is NULL; then those that share an
 * identifier; then copies. `hashes` are those of the features, or NULL to pass over copies. */
bool groups_find(const Examples *examples, const Column *column, const uint64_t *hashes,
                 Arena *arena, Groups *out, Error *err);

/* Of the columns in which later rows may bring new values, the one that tells most about the
 * answers; NULL if there is none. */
bool groups_choose_column(const Examples *examples, const Column **out, Error *err);

static inline uint32_t group_of(const Groups *groups, size_t row)
{
    return groups->of_row ? groups->of_row[row] : (uint32_t)row;
}

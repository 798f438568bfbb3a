/* Finds the groups of rows that validation must keep in one fold. A model that trains on one row of
 * a group has nearly seen the others, and would score far better on them than on new rows. */
#pragma once

#include "model/examples/examples.h"

typedef struct {
    const uint32_t *of_row; /* numbered in order of their first rows; NULL if each row is alone */
    size_t count;
    const char *column; /* the first column whose values joined rows, or NULL */
    size_t duplicates;  /* how many rows were joined to others as duplicates */
} Groups;

/* Joins the rows that share a value of `column`, unless that is NULL; then those that share an
 * identifier; then duplicates. `hashes` are the hashes of the rows' features, or NULL to ignore
 * duplicates. */
bool groups_find(const Examples *examples, const Column *column, const uint64_t *hashes,
                 Arena *arena, Groups *out, Error *err);

/* Among the columns in which future rows may have new values, finds the one that explains most of
 * y. `out` is NULL if there is none. */
bool groups_choose_column(const Examples *examples, const Column **out, Error *err);

static inline uint32_t group_of(const Groups *groups, size_t row)
{
    return groups->of_row ? groups->of_row[row] : (uint32_t)row;
}

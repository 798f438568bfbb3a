/* Decides what each column of a training table is for. */
#pragma once

#include "fitd/model/recipe.h"

typedef struct {
    size_t target;      /* NOT_FOUND if the task has none */
    size_t time, group; /* the columns that the request's validation names, or NOT_FOUND */
    size_t weight;      /* or NOT_FOUND */
    size_t *features;
    size_t n_features;
    bool listed; /* the request named the features; else they still include any identifiers */
} ColumnRoles;

bool roles_assign(const Recipe *recipe, const Table *table, Arena *arena, ColumnRoles *out,
                  Warnings *warnings, Error *err);

/* How many cells are not missing, counted up to `cap`. */
size_t column_count_present(const Column *column, size_t rows, size_t cap);

/* Whether a column of numbers has no fractions. */
bool column_is_whole(const Column *column, size_t rows);

/* Whether the numbers never fall, or never rise. */
bool numbers_are_sorted(const double *numbers, size_t count);

/* Guesses whether a target with a few whole numbers is a count or a set of numbered classes. */
#pragma once

#include "roles.h"

typedef struct {
    bool is_count;
    bool confident; /* the guess needs no warning */
} TaskGuess;

bool guess_count_or_classes(const Table *table, const ColumnRoles *roles, TaskGuess *out,
                            Error *err);

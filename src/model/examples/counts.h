/* Guesses whether a target with a few whole numbers is a count or a set of numbered classes. */
#pragma once

#include "roles.h"

typedef struct {
    bool counts;
    bool sure; /* the guess needs no warning */
} TaskGuess;

bool counts_or_classes(const Table *table, const ColumnRoles *roles, TaskGuess *out, Error *err);

/* Tells whether a target of a few whole numbers counts something, or only numbers its classes. */
#pragma once

#include "roles.h"

typedef struct {
    bool counts;
    bool sure; /* the user need not be asked */
} TaskGuess;

bool counts_or_classes(const Table *table, const ColumnRoles *roles, TaskGuess *out, Error *err);

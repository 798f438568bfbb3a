/* What drift.c keeps for a model: the only part of it that changes. */
#pragma once

#include "fitd/table/schema.h"

typedef struct Watch Watch;

/* It starts with no rows, lives in the arena and points into the record. */
bool watch_open(const Bundle *record, const Schema *schema, Arena *arena, Watch **out, Error *err);

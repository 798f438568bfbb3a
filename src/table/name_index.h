/* Finds columns by name: as spelt, or else ignoring letter case, outer spaces, accents' form, and
 * whether words are parted by spaces or underscores. */
#pragma once

#include "fitd/base/dictionary.h"

typedef struct {
    Text *names;
    size_t count;
    Dictionary *exact, *folded;
    uint32_t *exact_columns, *folded_columns; /* the first column with each code */
} NameIndex;

/* The index lives in the arena, and borrows the names. */
bool name_index_init(NameIndex *index, Names names, Arena *arena, Error *err);

/* Each gives NO_CODE if there is no such column. */
uint32_t name_index_exact(const NameIndex *index, Text name);
uint32_t name_index_folded(const NameIndex *index, Text name);
uint32_t name_index_find(const NameIndex *index, Text name);

/* The error for the columns that a model needs and the table lacks. `present` may be empty. */
bool refuse_absent(Names absent, Names present, const char *advice, Error *err);

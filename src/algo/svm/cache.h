/* A cache of rows of the kernel matrix, kept between rounds of the solver. A cache that is all
 * zeros is valid and keeps nothing. */
#pragma once

#include "fitd/algo/kernel.h"

typedef struct {
    double *memory;
    size_t capacity, variables; /* the doubles in `memory`, and the variables in the problem */
    size_t row_length, slots, used;
    size_t hand;                  /* where the search for a slot to evict resumes */
    uint32_t *slot_of, *owners;   /* the slot of each variable, and the variable in each slot */
    uint64_t *last_rounds, round; /* when each slot was last used, and the present round */
} RowCache;

typedef struct {
    double *values; /* NULL if there is no room */
    bool is_filled; /* if false, the caller must fill in the values */
} CachedRow;

/* If the budget refuses the memory, the cache keeps nothing. */
RowCache cache_new(size_t variables, size_t bytes, Arena *arena);

/* Empties the cache, and sets the length of the rows that it will hold. */
void cache_reset(RowCache *cache, size_t row_length);

/* Finds or allots a row for each variable. The rows stay valid until the next call. */
void cache_fetch(RowCache *cache, Subset variables, CachedRow *rows);

/* Rows of the kernel matrix that are kept between rounds of the solver. {0} keeps nothing. */
#pragma once

#include "fitd/algo/kernel.h"

typedef struct {
    double *memory;
    size_t capacity, variables; /* doubles in all, and rows that may be asked for */
    size_t row_length, slots, used, hand;
    uint32_t *slot_of, *owners;
    uint64_t *last_rounds, round;
} RowCache;

typedef struct {
    double *values; /* NULL if there is no room */
    bool known;     /* otherwise the caller must fill them in */
} CachedRow;

/* If the budget refuses the memory, the cache keeps nothing. */
RowCache cache_new(size_t variables, size_t bytes, Arena *arena);

/* Forgets every row. Those to come have this length. */
void cache_reset(RowCache *cache, size_t row_length);

/* Gives a row for each variable. They last until the next call. */
void cache_fetch(RowCache *cache, Subset variables, CachedRow *rows);

/* Puts a node's rows in the order of one attribute: by counting where there are few codes for the
 * rows, and otherwise by sorting. */
#pragma once

#include "census.h"

/* One or more rows that share a code and, unless Lesson.one_sum, a class. */
typedef struct {
    uint32_t code, rows;
    double weight;
    union {
        double sum;
        uint32_t label;
    };
} Entry;

typedef struct {
    Entry *items;
    size_t count;
} Entries;

/* One thread's scratch space. */
typedef struct {
    Entry *entries;
    uint64_t *keys, *spare_keys;
    uint64_t *cells; /* zero between calls, like the sums */
    double *sums;
} Tallier;

bool tallier_init(Tallier *tallier, const Lesson *lesson, Arena *arena, Error *err);
double tallier_bytes(size_t rows);

/* In rising order of code. They last until the next call. */
Entries tally(Tallier *tallier, const Lesson *lesson, const Group *group, const Ranks *ranks);

/* The same for the bands that contend. Each run of the others may be lumped together in its place,
 * under a code that no row has. */
Entries tally_contenders(Tallier *tallier, const Lesson *lesson, const Group *group,
                         const Ranks *ranks, const Census *census);

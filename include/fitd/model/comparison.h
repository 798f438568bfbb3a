/* How a new version compares with the live one. src/model/promotion/compare.c has the tests. */
#pragma once

#include "fitd/base/error.h"

typedef enum {
    FOUND_NOTHING, /* no evidence either way */
    FOUND_NO_WORSE,
    FOUND_CONCEPT_DRIFT, /* it is below live's benchmark, but beats live on the new rows */
    FOUND_LEAK_REMOVED,  /* live owes its score to a column that gave the target away */

    /* These block promotion only under if_better. */
    FOUND_SLIGHTLY_WORSE, /* on the very rows that live was trained on */
    FOUND_INCOMPARABLE,   /* live cannot read the table; `error` says why */

    /* These always block promotion. */
    FOUND_NO_SCORE, /* live was validated, and the new version was not */
    FOUND_NO_SIGNAL,
    FOUND_CHANGED_LABELS,
    FOUND_SWAPPED_CLASSES,
    /* `score` counts the new rows of other classes, and `reference` how many were expected. */
    FOUND_ONE_CLASS,
    FOUND_BELOW_BENCHMARK,
    FOUND_NEW_ROWS_BELOW_BENCHMARK,
    FOUND_WORSE_ON_NEW_ROWS,
    FOUND_LIVE_UNAVAILABLE, /* `error` says why */
} Finding;

typedef struct {
    Finding finding;
    const char *metric;
    double score, reference; /* the two figures that the finding rests on */
    size_t rows;             /* how many rows they were measured on; 0 for all */
    bool shuffled; /* they come from shuffled splits, though the version reports a score by time */
    const char *classes[2]; /* the two that were swapped; borrowed from the new model */
    Error error;
} Comparison;

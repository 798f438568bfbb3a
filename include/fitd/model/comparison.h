/* How a new version compares with the live one. src/model/promotion/compare.c has the tests. */
#pragma once

#include "fitd/base/error.h"

typedef enum {
    FOUND_NOTHING, /* no evidence either way */
    FOUND_NO_WORSE,
    FOUND_CONCEPT_DRIFT, /* it scores lower than live once did, but better than live does now */
    FOUND_LEAK_REMOVED,  /* live owes its score to a column that gave the target away */

    /* These count against it only under if_better. */
    FOUND_SLIGHTLY_WORSE, /* on the very rows that live was trained on */
    FOUND_INCOMPARABLE,   /* live cannot read the table; `error` says why */

    /* These always count against it. */
    FOUND_NO_SCORE, /* live was validated, and it was not */
    FOUND_NO_SIGNAL,
    FOUND_CHANGED_LABELS,
    FOUND_SWAPPED_CLASSES,
    FOUND_ONE_CLASS, /* the figures are the new rows of other classes, and how many were expected */
    FOUND_BELOW_RECORD,
    FOUND_NEW_ROWS_BELOW_RECORD,
    FOUND_WORSE_ON_NEW_ROWS,
    FOUND_LIVE_UNAVAILABLE, /* `error` says why */
} Finding;

typedef struct {
    Finding finding;
    const char *metric;
    double score, reference; /* the two figures that the finding rests on */
    size_t rows;             /* that they were found on, where that was not all */
    bool shuffled; /* they are from shuffled splits, though the version reports a score by time */
    const char *classes[2]; /* that were swapped; they last as long as the new model */
    Error error;
} Comparison;
